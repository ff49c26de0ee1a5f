# 我的设置，请不要删除这些注释
- id: preset-standard
  config:
    home: !!js process.env.HOME
