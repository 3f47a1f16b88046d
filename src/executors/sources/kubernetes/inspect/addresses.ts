// Who calls whom, as far as a pod's own settings say: the addresses in its env and its command line.
import { namesCredential } from '../../../../base/credentials.js';
import { containersOf, type Service } from '../objects.js';
import { type ConfigMaps, variablesOf } from './configmaps.js';
import type { Workload } from './workloads.js';

export interface Address {
  caller: Workload;
  /** The name of the Service that it means. There may be none such. */
  service: string;
  port?: number;
  /** Where it stands: `DB_URL has db:5432`. */
  setting: string;
}

const LONGEST_SETTING = 2000;
const NAMES_A_HOST = /(?:host(?:name)?|addr(?:ess)?|server|endpoint|url|uri|broker|upstream|backend|dsn)(?:e?s)?$/i;
const HOST = /(?<=^|[\s,;=("']|(:\/\/|@))([a-z][a-z\d-]*(?:\.[a-z\d-]+)*)\.?(?::(\d{2,5}))?(?=$|[\s,;/?)"'])/g;

export function addressesOf(
  caller: Workload,
  namespace: string,
  services: Map<string, Service>,
  configMaps: ConfigMaps,
): Address[] {
  return containersOf(caller.template).flatMap((container) => {
    const variables = variablesOf(container, configMaps);
    const words = [...(container.command ?? []), ...(container.args ?? [])].map((word) => ['', word] as const);
    return [...variables, ...words].flatMap(([name, value]) =>
      [...value.slice(0, LONGEST_SETTING).matchAll(HOST)].flatMap(([whole, inUrl, host = '', written]) => {
        const service = serviceOf(host, namespace, services);
        const isNamedSo = NAMES_A_HOST.test(name) && (whole === value || written !== undefined);
        // `postgres:15` is an image, and `app:1000` under a credential's name is a login.
        const hasPort = Number(written) >= 80 && !namesCredential(name);
        if (service === undefined || !(inUrl || isNamedSo || hasPort || host.includes('.svc'))) return [];
        const beside = whole === value ? variables.get(name.replace(/HOST(NAME)?$/, 'PORT')) : undefined;
        const port = Number(written ?? beside) || undefined;
        // The rest of the setting may hold a password.
        return { caller, service, port, setting: `${name || 'its command line'} has ${whole}` };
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
