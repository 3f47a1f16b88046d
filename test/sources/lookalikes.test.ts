import { expect, test } from '@jest/globals';
import { hideLookalikes, hideLookalikesIn } from '../../src/base/lookalikes.js';
import { SeenCredentials } from '../../src/base/seen-credentials.js';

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
    auth: { token: secret, retries: 3 },
  });
  expect(hideLookalikesIn(container('hunter2'))).toEqual(container('[redacted]'));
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

test('any number of credentials that were seen are masked under their names', () => {
  const seen = new SeenCredentials();
  const reply = Array.from({ length: 500 }, (_, n) => ({ token: `Zq9x${n}Zq9x` }));
  seen.read(reply);
  expect(seen.text(JSON.stringify(reply))).not.toContain('Zq9x');
});
