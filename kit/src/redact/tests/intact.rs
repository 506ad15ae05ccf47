use super::{Redactor, assert_masked};

const ORDINARY: &str = r#"if (apiKey == "") throw new Error("no key")
token = getToken()
password: string
password: string;
pub const ERROR_NO_TOKEN: WIN32_ERROR = 1008;
client_secret: this.#clientAuthentication.clientSecret || '',
class Signer(Ed25519PrivateKey, Ed448PrivateKey):
the node identified by `nodeId`
['CURLOPT_PASSWORD', 'CURLOPT_READDATA']
PASSWORD=`cat password.txt`
password?: Uint8Array,
pub secret: Option<String>,
fn login(user: &str, password: &str) -> Token {
const token = await fetchToken(user);
self.password = password
password = request.form["password"]
connect(password=password, token=self.token)
    password=db_password,
apiKey: process.env.DEEPSEEK_API_KEY,
apiKey: config.apiKey ?? ''
apiKeyEnv: 'DEEPSEEK_API_KEY'
const ACCESS_TOKEN = "access_token";
password: "Enter your password",
password: "密码",
请输入密码：至少8位
<input type="password" name="password" autocomplete="new-password">
{ token: "identifier", key: "ArrowLeft" }
max_tokens: 4096
"input_token": 123456
token_count=12345678
credentials: 'same-origin'
id-token: write
password: ${{ secrets.DB_PASSWORD }}
DB_PASSWORD=${DB_PASSWORD}
TOKEN=$(cat token.txt) npm publish
TOKEN="$(curl -s localhost | jq -r .token)"
API_KEY= npm test
API_KEY=your-api-key-here
API_KEY=<your key>
PASSWORD_FILE=/run/secrets/db
PWD=/home/dev/app
grep -r "password=" src && echo "found"
url + "?token=" + token + "&page=1"
docker login --password-stdin
pass --token option to the server
mysql -u root -p app
docker run --name mongo -p 27017:27017 mongo
curl -u "$USER:$PASSWORD" localhost
Authorization: `Bearer ${token}`
curl -H "Authorization: Bearer $TOKEN" localhost
headers["Authorization"] = "Bearer " + token
Bearer authentication is required
const cookie = req.headers.cookie;
--- PASS: TestLogin2 (0.00s)
# pass 12
PASS src/auth2.test.ts
author: someone1984
git@github.com:org/repo.git
ssh://git@github.com:22/org/repo.git
http://localhost:5173/@vite/client
http://[::1]:8080/a@b
postgres://user:${PASSWORD}@db/app
commit 3f786850e387550fdab836ed7e6dc881de23001b
key: "3f786850e387550fdab836ed7e6dc881de23001b"
cache_key = "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d"
"integrity": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="
"llm-api-key": "^1.20.0-rc.1",
pub DeleteKey: NCryptDeleteKeyFn,
"js-tokens": "^4.0.0",
"jsonwebtoken": "9.0.2",
task-3f786850e387550fdab836ed7e6dc881
sk-learn-compatible-estimator
npm_config_registry hf_hub_download ASIA_PACIFIC"#;

#[test]
fn ordinary_code_logs_hashes_and_uuids_stay_as_they_are() {
    assert_masked(&Redactor::default(), "", ORDINARY.lines().chain([ORDINARY]));
}
