# 我的设置，请不要删除这些注释
GOOSE_PROVIDER: openai
extensions:
    developer:
        enabled: true  # 默认
        args:
        - one

mcp_servers:
