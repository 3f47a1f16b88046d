import { expect, test } from '@jest/globals';
import { hideLookalikes, hideLookalikesIn } from '../../src/base/lookalikes.js';
import { SeenCredentials } from '../../src/base/seen-credentials.js';
import { shownRecord } from '../../src/engine/shown.js';

const JWT = 'eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJjYXJ0In0.c2lnbmVkLWJ5LW5vYm9keQ';

// In each line, what stands between « and » must go, and all the rest must stay.
test.each([
  `refused «${JWT}» as expired`,
  'dial postgres://cart:«hunter2»@db:5432/shop failed',
  'dial redis://:«p@ss/w0rd»@cache:6379 failed',
  'open cart:«hunter2»@tcp(db:3306)/shop',
  'clone https://«0123456789abcdef0123456789»@git.example.com/shop',
  'sent Basic «Y2FydDpodW50ZXIy» upstream',
  'Authorization: «Bearer abcdefgh» was refused',
  'starting with DB_PASSWORD=«changeme» PORT=8080',
  'starting with STRIPE_KEY=«abc» and ENCRYPTION_KEY="«two words»"',
  'Server=db;Password=«a;b&c»;Database=shop',
  'AccountName=shop;AccountKey=«c2hvcnQ=»;EndpointSuffix=core.windows.net',
  'GET /cart?api_key=«abc123»&page=2 401',
  '{"level":"error","client_secret":"«hunter2»","user":"cart"}',
  String.raw`{"msg":"{\"password\":\"«hunter2»\"}"}`,
  "login {'password': '«hunter2»'} failed",
  'password: «swordfish»',
  'token: «f00dcafe42» was refused',
  'exec cart --db-password «hunter2» --port 80 --token=«abc» -Dspring.datasource.password=«x1»',
  'args: ["--password", "«hunter2»", "--port", "80"]',
  'args:\n  - --api-token\n  - «hunter2»\n  - --verbose',
  'env:\n  - name: DB_PASSWORD\n    value: «hunter2»\n  - name: PORT\n    value: "80"',
  '[{"name":"LICENCE","value":"«a8Fk2m9Qx7Lp4Zr1Vb6Nc3»"},{"name":"MODE","value":"fast"}]',
  `key «AKIA${'A1'.repeat(8)}» and «ghp_${'a1'.repeat(18)}» and «sk-${'b2'.repeat(12)}»`,
  '«-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----» is not valid',
  'Error: secret "db-credentials" not found',
  "couldn't find key DB_PASSWORD in Secret shop/db",
  'FATAL: password authentication failed for user "cart"',
  'invalid token: expired, and bad password: try again',
  'secretName: tls-7f9c, secret="shop/cart-tls", key=node-role, max_tokens=4096, automountServiceAccountToken: false',
  '- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password',
  'pulling registry.example.com:5000/cart@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08',
  'GET http://cart:8080/users/ann@example.com from cart-7d9f8b6c5d-x2k4p, task-0123456789abcdef0123',
  'Deployment user-auth: container app crashes. Service reset-password: 0/3 endpoints are ready',
  'image: shop/auth:3f9c2ab → user-auth:v1.2.3; dial tcp auth:8080: refused; GET http://token:80/health',
  'config {User:cart Password:«hunter2» Port:80}',
  'DB_PASSWORD: «swordfish»',
  '+ mysql -h db -uroot -p«hunter2» shop',
  '+ curl -u admin:«hunter2» http://cart/health && redis-cli -h cache -a «hunter2» ping',
  '<login><user>cart</user><wsse:Password>«two words»</wsse:Password></login>',
  'systemctl stop mysql && mkdir -p /backup',
  'usage: login <password> <host>',
  'Basic authentication is off; --token-file /var/run/token',
  'failed to refresh token: 10.42.0.19:8200 refused; invalid token: ExpiredSignatureError',
  'rotated secret: 2027-01-04T12:00:00Z in arn:aws:secretsmanager:eu-west-1:123456789012:secret:prod/pay-AbC1d2',
  'auth: CrashLoopBackOff, auth: auth-7d9f8b6c5-x2k4q, auth=v2.14.1-rc1, auth=registry.io/shop/auth:3f9c2ab',
  'PWD=/srv/cart GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/cart.json DB_PWD=«/srv/cart» password=«10.0.0.1»',
  'dedup_key=baf7cf21b1da41b4b0221008339ff357 integration_key=«e93facc04764012d7bfb002500d5d1a6»',
  '[{"name":"GIT_SHA","value":"9fceb02d0ae598e95dc970b74767f19372d61af8"}]',
  'secret_id=«841771dc-11c9-bbc7-bcac-6a3945a69cd9» SecretId=prod/payments/db2',
  '{"tokens": ["«f00dcafe42»", "«x9Zq1»"], "user": "cart01"}',
  `tokens: [«${JWT}», «f00dcafe42»], passwords=['«swordfish»']`,
  'auth:\n  api_keys:\n    - «a8Fk2m9Qx7»\n    - "«b7Gk3n8Rx6»"\n  hosts:\n    - db01',
  String.raw`{"msg":"{\"X-Api-Key\":[\"«abc123»\"]}"} map[Accept:[*/*] X-Auth-Token:[«abc123»]]`,
  'tokens: ["The", "cat"], input_tokens: [1200340], keys: [cart:1], secrets: [tls-7f9c], auth: [error] no user',
  'secrets:\n- name: default-token-x2k4p\ntokens:\n- user:\n    name: ann',
  '{"Name": "/prod/db/password", "Type": "SecureString", "Value": "«hunter2»"}',
  '[{"key":"DEPLOY_TOKEN","value":"«abc123»"},{"key":"new-auth","value":"on"},{"key":"zone","value":"eu1"}]',
  '{\n  "db_password": {\n    "sensitive": true,\n    "type": "string",\n    "value": "«hunter2»"\n  }\n}',
  'apiVersion: v1\ndata:\n  url: «cG9zdGdyZXM=»\n  tls.key: «TUlJQg==»\nkind: Secret\nmetadata:\n  name: db01\ntype: Opaque',
  'items:\r\n- data:\r\n    url: «ZGIwMQ==»\r\n  immutable: true\r\n  kind: Secret\r\n- data:\r\n    url: db01\r\n  kind: ConfigMap',
  'kind: Secret\nstringData:\n  app.conf: «|\n    user cart\n\n    pin 1234»\n  dsn: "«a b»"\n---\nkind: ConfigMap\ndata:\n  url: db01',
  '{\n  "data": {\n    "url": "«ZGIwMQ==»",\n    "empty": "",\n    "ca.crt": "«TUlJQg==»"\n  },\n  "kind": "Secret"\n}',
  '{"items":[{"metadata":{"name":"db01"},"data":{"url":"«ZGIwMQ==»"},"type":"kubernetes.io/tls"}]}',
  String.raw`"last-applied": "{\"kind\":\"Secret\",\"metadata\":{},\"stringData\":{\"dsn\":\"«a b»\"}}\n"`,
  String.raw`{"stdout":"apiVersion: v1\ndata:\n  none: \"\"\n  url: «ZGIwMQ==»\nkind: Secret\nmetadata:\n  name: db01\n"}`,
  'kind: Secret\ndata: \n  # Set by the chart\n  dsn: «ZGIwMQ==»\n  \n\n  url: «ZGIwMQ==»\n\n---\nkind: ConfigMap\ndata:\n  url: db01',
  '- Name: /prod/db/dsn\n  Type: SecureString\n  Value: «hunter2»\n- Name: /prod/zone\n  Type: String\n  Value: eu1',
  '{"dsn":{"sensitive":true,"type":"string","value":"«hunter2»"},"zone":{"sensitive":false,"value":"eu1"}}',
  '[{"OutputKey": "ApiKey", "OutputValue": "«abc123»"}, {"ParameterKey": "Zone", "ParameterValue": "eu1"}]',
  'missing credentials: [AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY]',
  '{"kind":"Secret","name":"db01"} {"data":{"url":"db01"},"kind":"ConfigMap"} {"data":{"status":"up"}}',
])('%s', (line) => {
  const masked = hideLookalikes(line.replace(/[«»]/g, ''));
  expect(masked).toBe(line.replace(/«[^»]*»/g, '[redacted]'));
  expect(hideLookalikes(masked)).toBe(masked);
});

test('colours between a name and its value do not keep it from being masked', () => {
  expect(hideLookalikes('\x1b[36mpassword\x1b[0m=hunter2 user=cart')).toBe('password=[redacted] user=cart');
});

test("in data, a key, a variable's name or the flag before it gives a value away", () => {
  const container = (secret) => ({
    name: 'cart-7d9f8b6c5d',
    args: ['--password', secret, '--insecure-token', '--port', '80'],
    env: [
      { name: 'DB_PASS', value: secret },
      { name: 'DB_HOST', value: 'db' },
    ],
    auth: { token: secret, retries: 3, passwords: [secret], tokens: [secret], secrets: ['tls-7f9c'] },
  });
  expect(hideLookalikesIn(container('hunter2'))).toEqual(container('[redacted]'));
});

test("so does a parameter's name, the key above a value, or being in a Secret", () => {
  const replies = (secret) => [
    { Parameter: { Name: '/prod/db/password', Value: secret } },
    [
      { key: 'DEPLOY_TOKEN', value: secret },
      { key: 'new-auth', value: 'on' },
      { Key: 'commit', Value: '9fceb02d0ae598e95dc970b74767f19372d61af8' },
    ],
    { outputs: { db_password: { type: 'string', value: secret }, db_host: { value: 'db01' } } },
    { Name: '/prod/db/dsn', Type: 'SecureString', Value: secret },
    { dsn: { sensitive: true, value: secret }, zone: { sensitive: false, value: 'eu1' } },
    { OutputKey: 'ApiKey', OutputValue: secret },
    { kind: 'Secret', metadata: { name: 'db01' }, stringData: { url: secret } },
    { kind: 'SecretList', items: [{ type: 'Opaque', data: { url: secret } }] },
    { kind: 'ConfigMap', data: { url: 'db01' } },
  ];
  expect(hideLookalikesIn(replies('hunter2'))).toEqual(replies('[redacted]'));
});

test.each(['tokens: [', 'secrets=\n- ', 'data:\n ', ' data:\n', 'data:\n#\n', '"data":{"a":"', 'key: a '])(
  'a megabyte of %j hides no credential that follows it',
  (piece) => {
    const text = `kind: Secret\n${piece.repeat(1e6 / piece.length)} password=hunter2`;
    expect(hideLookalikes(text).slice(-12)).not.toContain('hunter2');
  },
);

test('a password that is made of words is masked anywhere, unless only a sentence called it one', () => {
  const seen = new SeenCredentials();
  seen.read([{ password: 'correct-horse-battery' }, 'DB_PASSWORD=Summer-2024', 'redis://:open-sesame-42@cache']);
  seen.read(['could not rotate password: cart-db-primary', { password: 'postgres' }]);
  expect(seen.text('correct-horse-battery, Summer-2024, open-sesame-42, cart-db-primary, postgres')).toBe(
    '[redacted], [redacted], [redacted], cart-db-primary, postgres',
  );
});

test('a record that has been shown is masked for a credential that only a later step gives away', () => {
  const seen = new SeenCredentials();
  const record = { kind: 'step', finished_at: 'then', output: { summary: 'It signs in with f00dcafe42' } };
  seen.read({ token: 'an0ther-0ne-x9Z' });
  shownRecord(record, seen);
  seen.read('API_TOKEN=f00dcafe42');
  expect(shownRecord(record, seen).output).toEqual({ summary: 'It signs in with [redacted]' });
});

test('of what has been seen, a token is masked anywhere, a name only as a credential, and nothing else at all', () => {
  const seen = new SeenCredentials();
  seen.read({ authorization: 'Bearer f00d/cafe42', password: 'hunter22', secret: 'cart-db-login' });
  expect(seen.text('/a?x=f00d%2Fcafe42 with hunter22')).toBe('/a?x=[redacted] with [redacted]');
  expect(
    seen.value({ rotate: 'cart-db-login', secret: 'cart-db-login', token: '${OPS}', api_key: 'written-9' }),
  ).toEqual({
    rotate: 'cart-db-login',
    secret: '[redacted]',
    token: '${OPS}',
    api_key: 'written-9',
  });
});

test('any number of credentials that were seen are masked, under their names or not', () => {
  const seen = new SeenCredentials();
  const reply = Array.from({ length: 500 }, (_, n) => ({ token: `Zq9x${n}Zq9x` }));
  seen.read(reply);
  expect(seen.text(JSON.stringify(reply))).not.toContain('Zq9x');
  expect(seen.value({ summary: 'It uses Zq9x499Zq9x.' })).toEqual({ summary: 'It uses [redacted].' });
});
