export const connectPhrases = {
  connect: ['Connect', '连接'],
  reviewer: ['Reviewer', '审阅方'],
  mendConfig: ['Correct the config first.', '请先改正配置。'],
  needsUrl: ['The address appears here once there is a Current URL.', '有了当前 URL 之后，地址会显示在这里。'],
  mcpUrl: ['the MCP URL', 'MCP 地址'],

  stableStep: ['Get a URL that stays', '准备一个固定的 URL'],
  stableWhy: [
    'A new URL means a new connector. A Quick Tunnel will do for a try; for daily use, take a stable route.',
    'URL 一变就得重建连接器。试用时 Quick Tunnel 就够了；日常使用请选择固定线路。',
  ],
  stableAlready: ['Done: your URL outlasts restarts.', '已完成：你的 URL 在重启后保持不变。'],
  chooseRoute: ['Choose a route', '选择线路'],
  otherRoutes: ['Other routes', '其他线路'],
  noAccount: ['No account', '无需账号'],
  'route.tailscale': ['Funnel gives this machine a fixed ts.net name.', 'Funnel 会给本机一个固定的 ts.net 域名。'],
  'route.ngrok': [
    'The free plan has one fixed domain. Put yours in the command.',
    '免费套餐提供一个固定域名，请把命令中的域名换成你的。',
  ],
  'route.named': [
    'Needs a domain on Cloudflare. In its dashboard, create a tunnel, route a hostname to `http://127.0.0.1:{port}`, and save the tunnel’s token here.',
    '需要一个托管在 Cloudflare 的域名。在其控制台创建隧道，把主机名指向 `http://127.0.0.1:{port}`，并在此保存隧道令牌。',
  ],
  'route.openai': [
    'For ChatGPT only, with no public URL. Create a tunnel on OpenAI’s Platform, and set `CONTROL_PLANE_TUNNEL_ID`, `CONTROL_PLANE_API_KEY` and `DSH_GPT_BRIDGE_TOKEN`. In ChatGPT choose Tunnel with no authentication, and skip pairing.',
    '仅适用于 ChatGPT，没有公网 URL。在 OpenAI Platform 创建隧道，并设置 `CONTROL_PLANE_TUNNEL_ID`、`CONTROL_PLANE_API_KEY` 和 `DSH_GPT_BRIDGE_TOKEN`。在 ChatGPT 中选择 Tunnel、不使用认证，并跳过配对。',
  ],
  'route.serve': [
    'Stop DSH, put the access token in `DSH_GPT_BRIDGE_TOKEN`, and leave this running. DSH adopts it, and the URL lasts as long as its tunnel does.',
    '先停止 DSH，把访问令牌放入 `DSH_GPT_BRIDGE_TOKEN`，然后让下面的命令保持运行。DSH 会接入它，只要其隧道不断，URL 就不变。',
  ],
  publicUrl: ['Your URL', '你的 URL'],
  replaceRow: [
    'Put this in `{file}`, in place of the bridge’s row or of an empty `[]`. It keeps your other settings.',
    '把下面的内容写入 `{file}`，替换 Bridge 原有的一行或空的 `[]`。你的其他设置都已包含在内。',
  ],
  config: ['the config', '配置'],

  pairStep: ['Start pairing', '开始配对'],
  pairingWhy: ['A client can sign in only while a code is open.', '只有在配对码有效期间，客户端才能登录。'],
  pairingOpen: [
    'Enter it on the page that opens when you add the connector. It works once, and expires {when}.',
    '添加连接器时会打开一个页面，请在其中输入。配对码只能使用一次，{when}失效。',
  ],
  startPairing: ['Get a pairing code', '获取配对码'],
  pairingCode: ['Pairing code', '配对码'],
  connectorStep: ['Add the connector', '添加连接器'],
  chatgptConnector: [
    'At chatgpt.com/plugins, choose + → Add custom MCP server, with OAuth and this URL.',
    '在 chatgpt.com/plugins 选择 + → Add custom MCP server，认证方式选 OAuth，并填入此 URL。',
  ],
  claudeConnector: [
    'In Claude, choose Settings → Connectors → Add custom connector, with this URL.',
    '在 Claude 中选择 Settings → Connectors → Add custom connector，并填入此 URL。',
  ],
  instructStep: ['Paste the reviewer’s instructions', '粘贴审阅指令'],
  instructions: ['the instructions', '审阅指令'],

  schemaStep: ['Add an Action', '添加 Action'],
  schemaHow: [
    'For workspaces that still have Custom GPTs. Import the schema from this URL, or paste it; the Current URL is filled in.',
    '适用于仍可使用 Custom GPT 的工作区。从此 URL 导入 schema，或直接粘贴；其中已填好当前 URL。',
  ],
  schemaUrl: ['the schema’s URL', 'schema 地址'],
  schema: ['the schema', 'schema'],
  authStep: ['Set its authentication', '设置认证'],
  authHow: [
    'Choose API Key, then Bearer, and enter your access token.',
    '选择 API Key，再选 Bearer，然后填入你的访问令牌。',
  ],

  commandLine: ['Command line', '命令行'],
  commandLineHow: [
    'Put your access token in `DSH_GPT_BRIDGE_TOKEN`. On another machine, use the Current URL as the address.',
    '请把访问令牌放入 `DSH_GPT_BRIDGE_TOKEN`。在其他机器上，请把地址换成当前 URL。',
  ],

  clients: ['Connected clients', '已连接的客户端'],
  noClients: [
    'None has paired. Whoever holds the access token needs no pairing.',
    '还没有配对的客户端。持有访问令牌者无需配对。',
  ],
  connected: ['Connected', '连接于'],
  lastUsed: ['last used', '最近使用'],
  revoke: ['Revoke', '撤销'],
  changeToken: ['Change the access token', '更换访问令牌'],
  changeTokenEffect: [
    'The old token stops working, and every client is signed out.',
    '旧令牌会失效，所有客户端都会被登出。',
  ],
} as const
