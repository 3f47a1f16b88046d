// Every made-up credential here has "h1d3" in it.
import { expect, test } from '@jest/globals';
import { app, crashing, event, object } from '../../support/kubernetes-objects.js';
import { env, rig } from './rig.js';

const CONTAINER = {
  ...env({
    DB_PASSWORD: 'h1d3',
    PGPASS: 'h1d3 with spaces',
    apiKey: 'h1d3-in-the-log',
    DATABASE_URL: 'postgres://cart:h1d3/a@b@db:5432/cart',
    DSN: 'cart:h1d3@tcp(db:3306)/cart',
    CONNECTION: 'Server=db;Pwd=h1d3;Database=cart',
    JAVA_OPTS: '-Xmx1g -Dspring.datasource.password=h1d3',
    SETTINGS: '{"db":{"password":"h1d3 too"}}',
    PAYMENTS: 'h1d3A8f7s6d5f4g3h2j1k0l9',
    SLACK: 'https://hooks.slack.com/services/T0/B0/h1d3abcdEFGH5678ijkl',
    LOG_LEVEL: 'debug',
    PASSWORD_FILE: '/run/secrets/db',
  }),
  command: ['sh', '-c', 'mysql -uroot -ph1d3 && curl -u admin:h1d3 -H "Authorization: Bearer h1d3" db'],
  args: ['--port', '8080', '--token', 'h1d3 a h1d3', '--db-password=h1d3 b h1d3', '--requirepass', 'h1d3'],
  livenessProbe: {
    httpGet: { port: 8080, path: '/up?token=h1d3', httpHeaders: [{ name: 'Authorization', value: 'Basic h1d3' }] },
  },
  readinessProbe: { exec: { command: ['redis-cli', '-a', 'h1d3', 'ping'] } },
};
const ANNOTATIONS = {
  'kubectl.kubernetes.io/last-applied-configuration': '{"env":[{"name":"X","value":"h1d3"}]}',
  'example.com/api-token': 'h1d3',
  'ad.example.com/checks': '[{"host":"db","password":"h1d3"}]',
  owner: 'payments',
};
const DATA = {
  'admin-password': 'h1d3',
  'app.yaml':
    'db:\n  host: db.internal\n  password: a h1d3\n  secret: |\n    h1d3\n    h1d3\n  pool: 20\nenv:\n- name: TOKEN\n  value: h1d3\n',
  'app.ini': "[db]\r\npassword = h1d3\r\nexport API_KEY='h1d3'\r\n",
  'redis.conf': 'maxmemory 1gb\nrequirepass h1d3\n',
  'settings.xml': '<user>cart</user><password>h1d3</password>',
  'server.pem': '-----BEGIN RSA PRIVATE KEY-----\nh1d3\n-----END RSA PRIVATE KEY-----',
  session: 'eyJhbGciOiJIUzI1NiJ9.h1d3h1d3.h1d3',
};

test('no tool shows a credential from env, a command line, an annotation or a ConfigMap, and the rest stays', async () => {
  const metadata = { annotations: ANNOTATIONS, managedFields: [{ manager: 'h1d3' }] };
  const objects = [
    app('cart', {
      container: CONTAINER,
      was: { args: ['--token=h1d3'], ...env({ DSN: 'a:h1d3@tcp(b)' }) },
      pods: [{ ...crashing(), metadata }],
      more: { metadata },
    }),
    object('ConfigMap', 'cart', { metadata, data: DATA, binaryData: { store: 'h1d3' } }),
    event('Pod/cart-r2-0', 'Unhealthy', 'Get "http://probe:h1d3@10.0.0.1/": EOF'),
  ];
  const { call } = await rig(objects, {
    logs: { 'cart-r2-0': 'fatal: h1d3-in-the-log is refused by redis://:h1d3@cache\n' },
  });
  const results = await Promise.all([
    call('get', { kind: 'Deployment', name: 'cart' }),
    call('get', { kind: 'ReplicaSet', name: 'cart-r1' }),
    call('get', { kind: 'Pod', name: 'cart-r2-0' }),
    call('get', { kind: 'ConfigMap', name: 'cart' }),
    call('get', { kind: 'Event', name: 'cart-r2-0.Unhealthy' }),
    call('logs', { workload: 'cart' }),
    call('events'),
    call('inspect'),
    call('rollback', { workload: 'cart' }),
  ]);
  const shown = JSON.stringify(results);
  expect(shown.match(/.{0,40}h1d3/g)).toBeNull();
  for (const kept of [
    'debug',
    '/run/secrets/db',
    '-Xmx1g',
    'db:5432/cart',
    '8080',
    'payments',
    'db.internal',
    'pool: 20',
    'maxmemory 1gb',
    'is refused',
  ]) {
    expect(shown).toContain(kept);
  }
});

test('keys called "name" and "value" leave the rest of a ConfigMap no less hidden', async () => {
  const pair = { name: 'PASSWORD', value: 'h1d3' };
  const { call } = await rig([
    object('ConfigMap', 'cart', { data: { ...DATA, ...pair }, binaryData: { ...pair, store: 'h1d3' } }),
  ]);
  const shown = JSON.stringify(await call('get', { kind: 'ConfigMap', name: 'cart' }));
  expect(shown.match(/.{0,40}h1d3/g)).toBeNull();
  expect(shown).toContain('maxmemory 1gb');
});
