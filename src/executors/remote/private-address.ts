import { lookup } from 'node:dns/promises';
import { BlockList, isIPv6 } from 'node:net';
import { hostOf } from '../../base/network/proxies.js';

// Loopback, private and link-local networks, and the shared range that Tailscale and some clusters use.
const NETWORKS =
  '127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10 ::1/128 fc00::/7 fe80::/10';

// A bare name, or one under a suffix that the public DNS does not have.
const PRIVATE_NAME = /^[^.]+$|\.(?:internal|local|svc|lan|corp|home|home\.arpa|test|example|invalid)$/;

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

const networks = new BlockList();
for (const [start = '', bits] of NETWORKS.split(' ').map((network) => network.split('/'))) {
  networks.addSubnet(start, Number(bits), familyOf(start));
}

/** Packets to it do not cross the internet. */
export function isPrivateAddress(address: string): boolean {
  return networks.check(address, familyOf(address));
}

/** For a host that a proxy will connect to. If only the proxy can resolve it, its name has to tell. */
export function isPrivateHost(url: URL): Promise<boolean> {
  return lookup(hostOf(url), { all: true }).then(
    (found) => found.every(({ address }) => isPrivateAddress(address)),
    () => PRIVATE_NAME.test(url.hostname),
  );
}
