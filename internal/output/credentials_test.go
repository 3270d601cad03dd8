package output

import (
	"strings"
	"testing"
)

// checkMarked masks a text in which each stretch that must be hidden is written «so».
func checkMarked(t *testing.T, f *Filter, marked string) {
	t.Helper()
	text, want := "", ""
	for i, piece := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
		if text += piece; i%2 == 1 {
			piece = Mask
		}
		want += piece
	}
	if got, _ := mustView(t, f, quote(text)).Text(); got != want {
		t.Errorf("%q\ngot  %q\nwant %q", text, got, want)
	}
}

func TestACredentialIsHiddenWhole(t *testing.T) {
	f := New(Config{Redact: DefaultRedact})
	for _, marked := range []string{
		`{"password": "«P@ss&word1»"}`, `{"password": "«correct horse battery staple»"}`, `{"db": {"Password": "«swordfish»"}}`,
		`{"password": "«a\"b, c»", "user": "ann"}`, `{"password": {"value": "«swordfish»"}}`, `{"passphrase": "«Köln ist schön»"}`,
		`{"client_secret": "«Qx8Q~abc.def_ghi»"}`, `{"apiKey": "«abcdefghijkl»"}`, `{"token": "«9f86d081884c7d659a2feaa0»"}`,
		`{"api_keys": ["«9f86d081884c7d659a2feaa0»"]}`, `{"Authorization": "«Basic YW5uOnNlY3JldA==»"}`, `{"dbPass": "«swordfish»"}`, `{"密码": "«abc123»"}`,
		`{"env": [{"name": "DB_PASSWORD", "value": "«sword fish»"}]}`, `{"Env": ["DB_PASSWORD=«a&b;c»", "A=1"]}`,
		`{"columns": ["user", "password"], "rows": [["ann", "«swordfish»"]]}`, "user,password\nann,«swordfish»\nbob,\"«a,b c»\"\n",

		"DB_PASSWORD=«Tr0ub4dor&3xyz»", "A=1\r\nDB_PASSWORD=«p;a,s(s)w#d=1»\r\nB=2", "export PGPASSWORD=«swordfish» && psql",
		"DB_PASS='«it is; a $ecret»'", "JWT_SECRET=«supersecret»", "SENTRY_TOKEN=«9f86d081884c7d659a2feaa0»", "DB_PASSWORD=«xK9(aa)»",
		"API_KEY_V2 = \"«a1b2c3d4e5»\"", "SECRET_KEY = '«django-insecure-a(b)c&d*e^f=1»'", "aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/bPxRfiCY»",
		"db:\n  password: «swordfish»\n  port: 1", "db:\n  password: «P@ss w0rd» # old", "POSTGRES_PASSWORD: «postgres»\nimage: postgres:16",
		"db:\n  password: |\n    «swordfish»\n  port: 1", "- name: DB_PASSWORD\n  value: «swordfish»\n", "[client]\npassword = «swordfish»\n",
		"DB_PASSWORD=«john.doe1»", "password: «Winter.2024»", "password: «correct horse battery staple»", "password = '''«hunter22»'''",
		"spring.datasource.password=«swordfish»", "     7\tpassword: «Sup3rSecret»", "password: «Summer2024»", "  password: «Secret!»",
		`const apiKey: string = "«a1b2c3d4»";`, `password := "«sword fish»"`, `os.environ["API_KEY"] = "«a1b2c3d4»"`, `'password' => '«swordfish»',`,
		`define('DB_PASSWORD', '«hunter22»');`, `connect(user="ann", password="«swordfish»")`, `{'password': b'«swordfish»'}`,
		`body: {\"password\": \"«P@ss&word1»\"}`, `<password>«P@ss word»</password>`, `<add key="ApiKey" value="«a1b2c3d4»"/>`,
		"UID=ann;PWD=«swordfish»;", "Server=db;Password=«P@ss&1»;User Id=ann", "GET /login?password=«swordfish»&next=1", "login failed: password=«hunter22», user=ann",
		"AccountKey=«Zm9vYmFyMTIzNDU2Nzg5MGFiYw==»;EndpointSuffix=core", "**Password:** «hunter22»", "密码：«abc123»，请保存",
		"The password is «hunter22».", "machine h login ann password «hunter22»", "run --password «hunter22» -v", "run --api-key=«a1b2c3d4» -v",
		"curl -s -u ann:«swordfish» https://h", "mysql -u root -p«swordfish» db", "CREATE USER a WITH PASSWORD '«hunter22»';", "IDENTIFIED BY '«swordfish»'",
		"postgres://ann:«p@ss#1?x»@db/x", "amqp://ann:«ab/cd+1»@mq", "redis://:«swordfish»@cache:6379", "smtp://a@b.c:«swordfish»@mail", "ann:«swordfish»@tcp(db)/x",
		"postgres://app:«p@ss/w0rd»@db:5432/x", "postgres://app:«a/b@c1»@db", "postgres://app:«@a/b/c@d1»@db/x", "redis://:«pw1x»@a/0,redis://:«pw2x»@b/0",
		"git+https://ann:«hunter22»@git.example/a/b.git@v1", "https://ann:«hunter22»@npm/@scope/a", "https://ann:«hunter22»@api/find?to=a@b.c",
		"user,password\nann,«swordfish»,«hunter22»\n\nbob,«letmein»", "[('user', 'password'), ('ann', '«swordfish»')]",
		"Authorization: Token «9f86d081884c7d65»", "Authorization: Bearer «12|abcDEF123456ghiJKL»", "Cookie: «a=1; sid=9f86d081884c7d659a2f»",
		"«sk-ant-api03-" + strings.Repeat("aB3_", 6) + "-" + strings.Repeat("x9", 9) + "»", "«sk-" + strings.Repeat("0f", 16) + "»",
		"https://hooks.slack.com/services/T01/B02/«" + strings.Repeat("aB3", 8) + "»",
	} {
		checkMarked(t, f, marked)
	}
}

func TestCodeTemplatesAndIdsStay(t *testing.T) {
	f := New(Config{Redact: DefaultRedact})
	const jwt = "eyJhbGciOiJIUzI1NiJ9.eyJwYWdlIjoyfQ.c2ln"
	for _, text := range []string{
		"api_key = settings.API_KEY_V2", "api_key = config.oauth2.key1", "secret: Uint8Array", "  secret: Uint8Array;", "    password: SecretStr", "secret: bytes32",
		"secret = SECRET_V2", "api_key=api_key1", "secret = os.urandom(32)", "    password: the login of the user", "    password: constr(min_length=8)",
		"    password = password2", "    password = hashed", "f(\n    password=pwd\n)", "f(password=new_password, n=1)", "password = sha256(text)",
		"password = os.environ['DB_PASSWORD']", "API_KEY=process.env.API_KEY", "password = user?.password1", "$password = $this->password;",
		"  user: ann,\n  password: hashed\n}", "password: string | null", "secret := h1.Sum(nil)", "secret: Option<Vec<u8>>,", "password: &'a str,",
		"if password == other1 {", `password = to_bytes(auth[1], name="auth")`, `password = password.encode("latin1")`, `user_pass = f"{user}:{password}"`,
		"\t\tPassword: password16,", "--- PASS: TestLogin/case1", "GET /etc/passwd HTTP/1.1", "a | userPassword | b\nc | zoneName | d", "secret = b64decode(raw)", "apiKey: API_KEY_V2,", "password = None", `password = ""`, "secret = make([]byte, 32)",
		`input("Password: ") + other("x")`, `url = "?password=" + pw + "&a=1"`, `"password="+pw+"&a"`, `ACCESS_TOKEN = "access_token"`, `apiKey = "X-Api-Key"`,
		`get("password", "default")`, `["password", "username"]`, "    user, password, host\n    a, bcdef, c", "WHERE password = :password", "password = ?",
		`if s.startswith("-----BEGIN PRIVATE` + ` KEY-----"):`, "PWD=/home/ann/src", "password: The password to log in with.", "The password is required.",

		`f"postgresql://{user}:{password}@{host}"`, "postgres://${USER}:${PASS1}@db", "postgres://%s:%s@%s", "https://user:<password>@host", "https://user:password@host",
		"DB_PASSWORD=${DB_PASSWORD2}", "DB_PASSWORD=$PASS2", "password: {{ vault_pw1 }}", "password: ${{ secrets.PW1 }}", `password = "%(pw1)s"`, "API_KEY=your_api_key_here",
		"DB_PASSWORD=$(cat /run/pw)", "Authorization: Bearer ${TOKEN2}", "Bearer OAUTH2_ACCESS_TOKEN", "https://registry:4873/@scope/name",
		`{"password": "Password is required"}`, `{"password": "string"}`, `{"generate-password": "^1.7.0"}`, `{"password_file": "/run/pw1"}`, `{"has_password": "maybe"}`,
		"| name | meaning |\n|---|---|\n| password | The login of the database |\n| api_key | string |",

		"https://news.example/sk-telecom-reports-record-q3-2025-earnings", "https://news.example/sk-Hynix-Posts-Record-Q3-2025-Profit",
		`{"channel_id": 4532015112830366}`, `{"id": "4532015112830366"}`, `{"userIDs": [1, 4532015112830366]}`, `{"order_number": "4532015112830366"}`,
		`{'channel_id': 4532015112830366}`, "https://chat.example/channels/4532015112830366", "ORD-4532015112830366", "order 4532015112830366 shipped",
		"name,channel_id\nnews,4532015112830366", `{"columns": ["channel_id"], "rows": [[4532015112830366]]}`, `{"order_id": "123-45-6789"}`,
		`{"next_page_token": "` + jwt + `"}`, `{"nextCursor": "` + jwt + `"}`, "/items?pageToken=" + jwt, `{"NextToken": "9f86d081884c7d659a2feaa0"}`,
		`{"pagination": {"token": "9f86d081884c7d659a2feaa0"}}`, `{"secret_id": "9f86d081884c7d659a2feaa0"}`, `{"max_tokens": 1000000}`,
	} {
		checkMarked(t, f, text)
	}
	for _, marked := range []string{
		`{"card_id": "«4532015112830366»"}`, `{"id": "«11010519491231002X»"}`, `{"tax_id": "«123-45-6789»"}`, `{"order_id": "paid by «4532015112830366»"}`,
		"/cards/«4532015112830366»", `{"session": "«` + jwt + `»"}`,
	} {
		checkMarked(t, f, marked)
	}
}

func TestAColumnIsAField(t *testing.T) {
	f := New(Config{Fields: []Field{{Path: []string{"passport"}}, {Path: []string{"customer", "id_card"}}}})
	for _, marked := range []string{
		`{"columns": ["name", "passport"], "rows": [["Ann", "«E1»"], ["Bob", null]]}`,
		`{"rows": [["«E1»", "Ann"]], "columns": [{"type": "text", "name": "u.PASSPORT"}, {"name": "name"}]}`,
		`{"manifest": {"schema": {"columns": [{"name": "ID Card"}]}}, "result": {"data_array": [["«E1»"]]}}`,
		`{"values": [["name", "age", "passport"], ["Ann", 3, "«E1»"], ["Bob"]]}`, `[["passport", "name"], ["«E1»", "Ann"]]`,
		`[["name", "Ann"], ["passport", "«E1»"]]`, `[["passport", "«E1234567»"], ["name", "Ann"]]`,
		`{"columns": ["id", "key", "value"], "rows": [[1, "passport", "«E1»"], [1, "name", "Ann"]]}`,
		`[{"name": "passport", "value": "«E1»"}, {"name": "city", "value": "Oslo"}]`, `[{"Value": "«E1»", "Key": "Passport"}]`,
		"Result:\n```json\n" + `{"columns": ["passport"], "rows": [["«E1»"]]}` + "\n```", `{"required": ["passport", "name"]}`,

		"name,passport,city\nAnn,«E1»,Oslo\n\"Lee, \"\"B\"\"\nJr\",\"«E,2»\",Rome\nCy,,Bonn\n", "\ufeffpassport;name\r\n«E1»;Jörg\r\n",
		"name,passport,2024\nAnn,«E1»\nBob,«E2»,5",
		"name\tpassport\nAnn\t«E1»", "name, passport\nAnn, «E1»", "Found 1 row, of 9\nname,passport\nAnn,«E1»\n\nThanks, all", "passport\n«E1»\n«E2»\n",
		"| Name | **Passport** |\n|---|:-:|\n| A \\| B | «E1» |\n\nDone | ok", "| Field | Value |\n|---|---|\n| name | Ann |\n| passport | «E1» |",
		" name | passport \n------+----------\n Ann  | «E1»\n(1 row)", "+----+\n| passport |\n+----+\n| «E1» |\n+----+", "name,Ann\npassport,«E1»",
		"  name  passport\n0  Ann        «E1»\n1  Bob        «E2»", "NAME   CITY   PASSPORT\nAnn           «E1»\nBob    Oslo   «E2»",
		"- name: passport\n  value: «E1»\n- name: city", `[{'name': 'passport', 'value': '«E1»'}]`, `<field name="passport">«E1»</field>`,
		"<table><tr><th><b>Passport</b></th><th>Name</th></tr>\n<tr><td class=x> «E1» </td><td>Ann</td></tr></table>", "<table><tr><th>passport<td>«unknown»</table>",
		"n,passport\nA,«E1»,«extra»\nB,«E2»\n", "n,passport,city\nLee,«B»,«E1»,Oslo\nB,«E2»,Rome", "n\tpassport\nA\t«E1»\t«x»\nB\t«E2»",
		"n,passport\nA\nB,«E2»", "passport,n\n«E1»\n«E2»,B", "n,passport\r\n\r\nA,«E1»\r\n\r\nB,«E2»\r\n", "passport\n«E1»\n\n«E2»\n\nThat is all",
		"Report of 2 rows\n\nn,passport\nA,«E1»\n\n# page 2\nB,«E2»\n", "n,passport\nA,«E1»\n\npassport,n\n«E2»,B", "n,passport\nA,«E1»\n\na,b,c\n1,2,3",
		"| n | passport |\n|---|---|\n| A | «E1» |\n\n| B | «E2» |\n\n| a | b |\n|---|---|\n| 1 | 2 |",
		"[('n','passport'),('A','«E1234567»')]", "[['n', 'passport'],\n [\"O'Neil, A\", '«E1»'],\n ['B', None]]", "('n', 'passport')\n('A', '«E1»')\n('B', '«E2»')",
		"{'columns': ['id', 'born', 'passport'], 'rows': [(1, datetime.date(1971, 1, 2), '«E1»'), (2, None, «77»)], 'n': (1, 2, 3)}", "[('passport',), ('«E1»',)]",
		"[('name', 'Ann'), ('passport', '«E1234567»'), ('city', 'Oslo')]", "('ok', [('n', 'passport'), ('A', '«E1", "required: ['passport', 'name']",
		`{"customer": {"idCard": "«E1»", "ID-Card": "«E2»", "id_card_type": "new"}, "idCard": "E3"}`, "idCard: «E1», id-card=«E2»",
		"Bring a passport, please.\nThank you, Ann.",
	} {
		checkMarked(t, f, marked)
	}
	const bigQuery = `{"schema":{"fields":[{"name":"name"},{"name":"passport"}]},"rows":[{"f":[{"v":"Ann"},{"v":"E1"}]}]}`
	if got, want := mustMask(t, f, bigQuery), strings.Replace(bigQuery, `{"v":"E1"}`, `"***"`, 1); got != want {
		t.Errorf("got %s", got)
	}
}

func TestRecordsKeepTheDefaultPatterns(t *testing.T) {
	const text = "4111111111111111 ann@example.com pin: 1"
	f := New(Config{Redact: []string{"email"}, Fields: []Field{{Path: []string{"pin"}}}})
	if model, record := f.Text(text, Secrets{}), f.ForRecords().Text(text, Secrets{}); model != "4111111111111111 *** pin: ***" || record != "*** *** pin: ***" {
		t.Errorf("the model sees %q, and the record holds %q", model, record)
	}
}
