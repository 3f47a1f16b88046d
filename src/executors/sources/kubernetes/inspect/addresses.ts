// Who calls whom, as far as a pod's own settings say: the addresses in its env and its command line.
import { containersOf, type Service } from '../objects.js';
import type { Workload } from './workloads.js';

export interface Address {
  caller: Workload;
  /** The name of the Service that it means. There may be none such. */
  service: string;
  port?: number;
  /** As it stands in the pod: `DB_HOST=db:5432`. */
  setting: string;
}

const LONGEST_SETTING = 2000;
const NAMES_A_HOST = /(?:host(?:name)?|addr(?:ess)?|server|endpoint|url|uri|broker|upstream|backend|dsn)(?:e?s)?$/i;
const HOST = /(?<=^|[\s,;=("']|(:\/\/|@))([a-z][a-z\d-]*(?:\.[a-z\d-]+)*)\.?(?::(\d{2,5}))?(?=$|[\s,;/?)"'])/g;

export function addressesOf(caller: Workload, namespace: string, services: Map<string, Service>): Address[] {
  return containersOf(caller.template).flatMap(({ env = [], command = [], args = [] }) => {
    const settings = [...env, ...[...command, ...args].map((value) => ({ name: '', value }))];
    return settings.flatMap(({ name, value = '' }) =>
      [...value.slice(0, LONGEST_SETTING).matchAll(HOST)].flatMap(([whole, inUrl, host = '', written]) => {
        const service = serviceOf(host, namespace, services);
        const isHost =
          Boolean(inUrl ?? written) || host.includes('.svc') || (whole === value && NAMES_A_HOST.test(name));
        if (service === undefined || !isHost) return [];
        const beside =
          whole === value ? env.find((other) => other.name === name.replace(/HOST(NAME)?$/, 'PORT')) : undefined;
        const port = Number(written ?? beside?.value) || undefined;
        return { caller, service, port, setting: name ? `${name}=${value}` : value };
      }),
    );
  });
}

/** Reads `db`, `db.shop`, `db.shop.svc.cluster.local` and `db-0.db`. Undefined for a host outside the namespace. */
export function serviceOf(host: string, namespace: string, services: Map<string, Service>): string | undefined {
  const parts = host.replace(/\.svc(\..*)?$/, '').split('.');
  if (parts.length > 1 && parts.at(-1) === namespace) parts.pop();
  const [first, second = ''] = parts;
  if (parts.length === 1) return first === 'localhost' ? undefined : first;
  return parts.length === 2 && /-\d+$/.test(first ?? '') && services.has(second) ? second : undefined;
}
