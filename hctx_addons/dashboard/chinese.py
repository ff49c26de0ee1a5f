"""The dashboard's words in Simplified Chinese, by their English. A test finds any that are missing."""

CHINESE = {
    # Around every page
    "Overview": "概览",
    "Search": "搜索",
    "Clients": "客户端",
    "Storage": "存储",
    "7 days": "7 天",
    "30 days": "30 天",
    "All time": "全部",
    "Older": "更早",
    "Unknown": "未知",
    "Unknown project": "未知项目",
    "Locked": "已锁定",
    "Not available": "无法显示",
    "There is no such page.": "页面不存在。",
    "This page failed. The proxy's log says why.": "页面出错，原因见代理日志。",
    "This browser is not signed in": "此浏览器尚未登录",
    "To open the dashboard, run this in a terminal. Its link works once.": (
        "要打开仪表盘，请在终端运行以下命令。它给出的链接只能使用一次。"
    ),
    # Figures
    "Estimated net saving": "估算净节省",
    "Estimated net loss": "估算净亏损",
    "Estimated saving": "估算节省",
    "no price is known": "价格未知",
    "{spent} spent, against an estimated {direct}": "花费 {spent}，直连约 {direct}",
    ", where a price is known": "（仅含价格已知的请求）",
    "Tokens sent": "已发送 token",
    "an estimated {count} added": "估算多发 {count}",
    "an estimated {count} avoided": "估算少发 {count}",
    "Cache hit rate": "缓存命中率",
    "as the provider reported": "来自服务商的用量数据",
    "Requests": "请求数",
    "folds: {folds}, recalls: {recalls}": "折叠 {folds} 次，回查 {recalls} 次",
    "Fold": "折叠",
    "Recall": "回查",
    "Cache miss": "缓存未命中",
    "With HyperContext": "使用 HyperContext",
    "Without (estimated)": "直连（估算）",
    "Context size, in tokens per request": "上下文大小（每次请求的 token 数）",
    "Where the grey line drops, a client without HyperContext would have compacted, or the user rewound.": (
        "灰线骤降处表示直连的客户端会在此压缩对话，或用户回退了对话。"
    ),
    "Today": "今天",
    "of the whole bill": "占全部账单",
    "Money lost": "亏损金额",
    "Money saved": "节省金额",
    "Saved today": "今日节省",
    "The conversations that were active in this period, each with its figures from its start.": (
        "这段时间内活跃的对话，各自的数据从对话开始算起。"
    ),
    "an estimated {share}; requests: {count}": "{count} 次请求，估算节省 {share}",
    # Overview
    "No requests in this period": "这段时间内没有请求",
    "Start your agent through HyperContext, and its requests will show here:": (
        "通过 HyperContext 启动智能体，它的请求就会显示在这里："
    ),
    "Or see what it would have saved on your past sessions:": "也可以先看看过去的会话本可以节省多少：",
    "Kept out by the sandbox": "沙箱挡在上下文之外",
    "Kept out by hooks": "钩子挡在上下文之外",
    "output, not a saving": "输出量，不等于节省",
    "Bill by day": "每日账单",
    "at list prices": "按标价计算",
    "in input tokens at full price": "折合为全价输入 token",
    "Project": "项目",
    "Client": "客户端",
    "Conversation": "对话",
    "Model": "模型",
    "Steps": "步数",
    "Folds": "折叠次数",
    "Savings are net: cache rewrites, recalls and our own tools count against them. They are estimated "
    "against a client that compacts at its window. A negative saving is a loss.": (
        "节省为净值，已扣除缓存重写、回查和本工具定义的开销；对照的是在窗口将满时自行压缩的客户端。负数表示亏损。"
    ),
    # A conversation
    "{steps}": "{steps} 步",
    "Context size": "上下文大小",
    "tokens in each request": "每次请求的 token 数",
    "What the model sees now": "模型现在看到的内容",
    "The original": "原文",
    "The opening": "开头",
    "The newest": "最新",
    "sent unchanged": "原样发送",
    "not stored": "未存储",
    "steps {first}–{last}": "第 {first}–{last} 步",
    "Chapter": "章节",
    "Episode": "片段",
    "Working set": "工作集",
    "The plan and the files under edit, quoted from the steps above.": (
        "当前计划和正在编辑的文件，摘自以上步骤。"
    ),
    "Added after step {number}": "附加在第 {number} 步之后",
    "Folded text that this step needed again.": "这一步再次用到的已折叠内容。",
    "Also sent whole, since they hold standing context: steps {numbers}": (
        "以下步骤含有常驻上下文，也会原样发送：{numbers}"
    ),
    "Its summaries and originals are no longer stored.": "它的摘要和原文已不再保存。",
    "Our note to the model, before the first summary": "第一条摘要之前给模型的说明",
    "Last reply": "最后的回复",
    "Summary": "摘要",
    "No conversation has this id. It may have been purged.": "找不到这个对话，它可能已被清除。",
    "The conversation has moved on. This stays while you have it open.": (
        "对话已继续，这部分在你打开期间会保留。"
    ),
    # Originals
    "Step {number}": "第 {number} 步",
    "User": "用户",
    "Assistant": "助手",
    "Call": "调用",
    "Result": "结果",
    "thinking": "思考",
    "failed": "失败",
    "media": "附件",
    "An image from the conversation": "对话中的图片",
    "A file of type {type}. hctx export or hctx decompress saves it.": (
        "{type} 类型的文件，可用 hctx export 或 hctx decompress 保存。"
    ),
    "From the first line": "从第一行看起",
    "From line {number}": "从第 {number} 行继续",
    "{characters}; hctx decompress prints the whole line": (
        "另有 {characters} 个字符，可用 hctx decompress 查看"
    ),
    "This reference is not stored. It may have been purged, or have expired.": (
        "找不到这个引用，它可能已被清除或已过期。"
    ),
    "Raw": "纯文本",
    "user": "用户",
    "assistant": "助手",
    "client": "客户端",
    "opaque": "未解析",
    "compaction": "压缩",
    "This is too large for a browser. hctx decompress --full prints it.": (
        "内容过大，浏览器无法显示。可用 hctx decompress --full 输出。"
    ),
    # Search
    "Stored output": "已存储的输出",
    "No matches.": "没有匹配结果。",
    "A subject, an error, a name": "主题、报错或名称",
    "Searches conversations, stored output and indexed files, in every project.": (
        "搜索所有项目中的对话、已存储的输出和已索引的文件。"
    ),
    "Not found: {words}": "未找到：{words}",
    "Not found as spelt, so similar words were taken: {words}": "未找到原词，已改用相近的词：{words}",
    # Clients
    "Folding is on, with the profile {profile}.": "折叠已开启，档位为 {profile}。",
    "Folding is off.": "折叠已关闭。",
    "last seen {when}": "最近请求 {when}",
    "Provider": "服务商",
    "Sent folded": "折叠后发送",
    "Errors": "错误",
    "{count} not folded: {reason}": "{count} 次未折叠：{reason}",
    "No client has sent a request in this period.": "这段时间内没有客户端发出请求。",
    "Other requests were not folded because their conversation was still short, or a fold would not yet "
    "have paid.": "其余请求未折叠，是因为对话还很短，或折叠暂时还不划算。",
    "{folded} of {tools} tool definitions are folded: {size} is sent as {sent}.": (
        "{tools} 个工具定义中有 {folded} 个已折叠：{size} 缩减为 {sent} 发送。"
    ),
    "Carried and never called: {size}": "随请求发送但从未调用：{size}",
    "MCP server {name} (tools: {count})": "MCP 服务器 {name}（{count} 个工具）",
    "Attach a client": "接入客户端",
    "the request has no decompress tool": "请求中没有 decompress 工具",
    "compression.enabled is false": "compression.enabled 为 false",
    "To fold again: hctx config set compression.enabled true": (
        "重新开启：hctx config set compression.enabled true"
    ),
    "the provider holds the history": "历史记录由服务商保存",
    "the request is signed over its body": "请求体带有签名",
    "the format is not one that we know": "无法识别的格式",
    "the provider refused the folded request": "服务商拒绝了折叠后的请求",
    "the index could not be used": "索引不可用",
    "folding is paused (hctx resume)": "折叠已暂停（hctx resume）",
    "a fault in hctx (see the log)": "hctx 内部错误（见日志）",
    "Folding is paused.": "折叠已暂停。",
    "It is paused in {project}.": "在 {project} 中已暂停。",
    "To go on: hctx resume": "继续：hctx resume",
    "{count} failed": "{count} 次失败",
    "The provider answered with an error, or could not be reached. hctx doctor checks the way to it.": (
        "服务商返回了错误，或无法连接。可用 hctx doctor 检查连接。"
    ),
    "Normal for titles and restricted sub-agents. If it is most requests, start the client with hctx "
    "launch. For an agent that declares no tools: hctx config set compression.serveTools always": (
        "生成标题的请求和受限的子智能体出现这种情况是正常的。若多数请求如此，"
        "请用 hctx launch 启动客户端。若智能体不声明任何工具："
        "hctx config set compression.serveTools always"
    ),
    "A changed body would be refused. Use a model with an API key (on Bedrock, a bearer key). For a "
    "Claude subscription, start the client with hctx launch.": (
        "改动请求体会被拒绝。请改用带 API 密钥的模型（Bedrock 请用 bearer 密钥）。"
        "Claude 订阅请用 hctx launch 启动客户端。"
    ),
    "If the model's API is at an unusual path, name its format in the base URL: /bili/openai/URL, "
    "/bili/anthropic/URL or /bili/responses/URL. In place of a private API, use a model with your own "
    "key.": (
        "若模型 API 的路径不常见，请在 base URL 中注明格式："
        "/bili/openai/URL、/bili/anthropic/URL 或 /bili/responses/URL。私有 API 无法折叠，"
        "请改用自带密钥的模型。"
    ),
    "The client sends only its newest message. If it has a setting to store nothing at the provider, "
    "turn that on.": "客户端只发送最新消息。若它可以设置为不在服务商处保存历史，请开启该设置。",
    "the request came from a web page": "请求来自网页",
    "A browser's requests are never changed. Use a local client.": (
        "浏览器的请求不会被改动。请使用本地客户端。"
    ),
    "clients.{client}.foldSubscription is not true": "clients.{client}.foldSubscription 未设为 true",
    "Use an API key, or accept the risk to the account: hctx config set "
    "clients.{client}.foldSubscription true": (
        "请改用 API 密钥，或自行承担账号风险：hctx config set clients.{client}.foldSubscription true"
    ),
    "the body unpacks to over {size} MB, and over {times} times its size": (
        "请求体解压后超过 {size} MB，且超过原大小的 {times} 倍"
    ),
    "the body's content encoding is not one that we know": "无法识别请求体的内容编码",
    "the body does not match its content encoding": "请求体与其内容编码不符",
    "It was relayed unread. If it is most requests, turn off the client's compression of requests.": (
        "已原样转发，未作读取。若多数请求如此，请关闭客户端的请求压缩。"
    ),
    "Run hctx doctor, and see its checks of the index and the disk.": (
        "请运行 hctx doctor，查看索引和磁盘的检查结果。"
    ),
    "The turn went on without the fold. Run hctx doctor --report, and send that file with a bug report.": (
        "本轮已在不折叠的情况下继续。请运行 hctx doctor --report，并在报告问题时附上该文件。"
    ),
    # Storage
    "On disk": "磁盘占用",
    "compressed, with the search index": "已压缩，含搜索索引",
    "Texts are kept for": "文本保留期",
    "{days}": "{days} 天",
    "after their last use": "自最后一次使用起",
    "Last used": "最近使用",
    "Texts": "文本数",
    "Size": "大小",
    "Session": "会话",
    "Purge": "清除",
    "Purge…": "清除…",
    "Purge what has not been used for this many days:": "清除超过以下天数未使用的内容：",
    "Sizes are before compression. A text that two sessions share counts in both.": (
        "大小按压缩前计算。两个会话共用的文本会分别计入。"
    ),
    "Choose a project, a session or a number of days.": "请选择项目、会话或天数。",
    "Not used for {days}": "超过 {days} 天未使用",
    "Delete {texts} and the figures of {requests}?": (
        "删除 {texts} 条已存储的文本和 {requests} 次请求的统计？"
    ),
    "This cannot be undone. What another session still needs stays. A conversation that goes on is folded "
    "anew from its client's own history.": (
        "此操作无法撤销。其他会话仍需要的内容会保留。继续进行的对话会根据客户端自己的历史重新折叠。"
    ),
    "It was continued as {sessions}, which keeps its history.": (
        "它已延续为会话 {sessions}，后者保留着它的历史。"
    ),
    "That is purged too.": "后者也将一并清除。",
    "Purge that too…": "一并清除…",
    "Delete for good": "永久删除",
    "Cancel": "取消",
    "Deleted {texts} and the figures of {requests}.": ("已删除 {texts} 条文本和 {requests} 次请求的统计。"),
    "Kept {texts} that another session or a newer conversation needs.": (
        "另有 {texts} 条文本因其他会话或较新的对话仍需要而保留。"
    ),
    "Another process was reading the index, so its files may still hold deleted text. Purge again to "
    "clear it.": "有其他进程正在读取索引，文件中可能仍残留已删除的文本。请再清除一次。",
    "Deleting texts: {done} of {total}": "正在删除文本：{done} / {total}",
    "Finding what to delete…": "正在查找要删除的内容…",
    "Clearing what they left on the disk…": "正在清理磁盘上的残留…",
    "It goes on if you leave this page.": "离开此页面不会中断清除。",
    "The purge failed. The proxy's log says why.": "清除失败，原因见代理日志。",
    # Replay
    "Replay": "回放",
    "What HyperContext would have saved": "HyperContext 本可以节省多少",
    "conversations: {conversations}, requests: {requests}": "{conversations} 个对话，{requests} 次请求",
    "Going direct": "直连",
    "As recorded": "实际记录",
    "Money": "金额",
    "Peak context": "上下文峰值",
    "Compactions": "压缩次数",
    "These are estimates, at list prices. No model ran: the agent is assumed to take the same steps, and to "
    "open a reference on {rates} of folded requests. Output, cache rewrites and our own tools are counted.": (
        "以上为按标价计算的估算。没有运行任何模型：假定智能体执行相同的步骤，"
        "并分别在 {rates} 的折叠请求中回查一次。已计入输出、缓存重写和本工具定义的开销。"
    ),
    "With your profile, {profile}, the bill would have been an estimated {share} lower{money}.": (
        "按你使用的 {profile} 档位，账单估计可降低 {share}{money}。"
    ),
    "With your profile, {profile}, the bill would have been an estimated {share} higher{money}.": (
        "按你使用的 {profile} 档位，账单估计会增加 {share}{money}。"
    ),
    "That leaves out the models with no known price. In tokens, they would have cost {share} as much.": (
        "以上不含价格未知的模型。按 token 计，它们的开销为原来的 {share}。"
    ),
}
