// A CA of one's own, and a proxy behind which stand-ins have names under .test and certificates from that CA.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { requireProgram } from './programs.js';
import { scratch } from './scratch.js';

export const PROXY_PASSWORD = 'p@ss-of-the-proxy';

/** `caFile` has signed `cert`, which is for 127.0.0.1 and every name under corp.test. */
export function createAuthority() {
  const folder = scratch({});
  const make = (name, ...args) =>
    execFileSync(
      requireProgram('openssl', 'openssl'),
      ['req', '-x509', '-nodes', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-days', '2']
        .concat('-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.pem`)
        .concat(args),
      { cwd: folder.dir, stdio: 'pipe' },
    );
  make('ca');
  make('server', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'subjectAltName=DNS:*.corp.test,IP:127.0.0.1');
  const read = (name) => readFileSync(join(folder.dir, name), 'utf8');
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map(read);
  return { caFile: join(folder.dir, 'ca.pem'), ca, cert, key, close: folder.remove };
}

async function listening(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  };
  return { port: server.address().port, close };
}

function splice(one, other) {
  one.on('error', () => other.destroy()).on('close', () => other.end());
  other.on('error', () => one.destroy()).on('close', () => one.end());
  one.pipe(other).pipe(one);
}

/** TLS in front of a plain server on loopback. */
export async function startTlsFront({ cert, key }, url) {
  const server = createTlsServer({ cert, key }, (socket) => splice(socket, connect(new URL(url).port, '127.0.0.1')));
  const front = await listening(server);
  return { ...front, url: `https://127.0.0.1:${front.port}` };
}

/**
 * `hosts` gives each name's plain server. Like Squid, it wants a password and tunnels only to port 443, apart from `tunnels`.
 * `asked` has what it let through, as `CONNECT host:port` or `GET url`. With `tls`, it is itself reached over TLS.
 */
export async function startProxy(authority, hosts, { tls = false, tunnels = [] } = {}) {
  const fronts = {};
  for (const [name, url] of Object.entries(hosts)) fronts[name] = await startTlsFront(authority, url);
  const asked = [];
  const login = `Basic ${Buffer.from(`tocsin:${PROXY_PASSWORD}`).toString('base64')}`;
  const refusal = ({ headers }, isAllowed) => (headers['proxy-authorization'] !== login ? 407 : isAllowed ? 0 : 403);
  const server = createServer((incoming, response) => {
    const { method, url, headers } = incoming;
    const { hostname, pathname, search } = URL.parse(url) ?? {};
    const status = refusal(incoming, hostname in hosts);
    if (status) return response.writeHead(status).end();
    asked.push(`${method} ${url}`);
    const onward = request(new URL(pathname + search, hosts[hostname]), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (incoming, socket) => {
    const [name, port] = incoming.url.split(':');
    const status = refusal(incoming, name in hosts && (port === '443' || tunnels.includes(incoming.url)));
    if (status) return socket.on('error', () => undefined).end(`HTTP/1.1 ${status} No\r\n\r\n`);
    asked.push(`CONNECT ${incoming.url}`);
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    splice(socket, connect(port === '443' ? fronts[name].port : new URL(hosts[name]).port, '127.0.0.1'));
  });
  const plain = await listening(server);
  const secure = tls && (await startTlsFront(authority, `http://127.0.0.1:${plain.port}`));
  const url = `${tls ? 'https' : 'http'}://tocsin:${encodeURIComponent(PROXY_PASSWORD)}@127.0.0.1:${(secure || plain).port}`;
  return {
    url,
    asked,
    env: { HTTPS_PROXY: url, HTTP_PROXY: url },
    close: () => Promise.all([plain, secure || [], Object.values(fronts)].flat().map((each) => each.close())),
  };
}
