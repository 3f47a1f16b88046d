// The config's `sources`: each kind is one entry or a list, and an entry whose address came out empty is off.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { z } from 'zod';
import type { Matcher } from '../../alerts/matchers.js';
import type { Env } from '../../base/variables.js';
import type { Value } from '../../base/yaml/index.js';
import { matchersAt } from '../../pipeline/compile/trigger.js';
import type { SourceKind } from '../../pipeline/tools/index.js';
import { kubernetesSource } from './kubernetes.js';
import { prometheusSource } from './prometheus.js';
import { runbooksSource } from './runbooks.js';

const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

function oneOrList<Entry extends z.ZodObject>(entry: Entry): z.ZodOptional<z.ZodUnion<[Entry, z.ZodArray<Entry>]>> {
  return z.union<[Entry, z.ZodArray<Entry>]>([entry, z.array(entry)]).optional();
}

export const sourcesShape = {
  kubernetes: oneOrList(kubernetesSource).describe('A cluster, or a list of them.'),
  prometheus: oneOrList(prometheusSource).describe('A Prometheus, Thanos, Mimir or VictoriaMetrics, or a list.'),
  runbooks: oneOrList(runbooksSource).describe('Where runbooks may be read from.'),
};

type Loaded<Entry extends z.ZodObject> = Omit<z.output<Entry>, 'matchers'> & {
  matchers: Matcher[];
  /** Where it stands in the config, for messages: `sources.kubernetes[1]`. */
  path: string;
};

/** An entry after loading. Its paths are absolute. */
export interface SourceSettings {
  kubernetes: Loaded<typeof kubernetesSource>;
  prometheus: Loaded<typeof prometheusSource> & { url: string };
  runbooks: Loaded<typeof runbooksSource>;
}

/** The entries that are on, in the order written. */
export type Sources = { [Kind in SourceKind]: SourceSettings[Kind][] };

export function loadSources(
  block: Value,
  written: z.output<z.ZodObject<typeof sourcesShape>>,
  dir: string,
  env: Env,
): Sources {
  const absolute = (path: string | undefined): string | undefined =>
    path && resolve(dir, path.replace(/^~(?=\/|$)/, env.HOME ?? homedir()));
  return {
    kubernetes: entries(block.at('kubernetes'), written.kubernetes, (entry, place) => {
      const files = entry.kubeconfig?.split(delimiter).map(absolute);
      if (entry.kubeconfig) return { ...entry, kubeconfig: files?.filter(Boolean).join(delimiter) || entry.kubeconfig };
      if (!place.at('kubeconfig').isWritten) {
        if (entry.context) place.at('context').refuseKey('goes with `kubeconfig`');
        return entry;
      }
      // An entry that is meant for another cluster must not fall back on this pod's own.
      const isForAnother = entry.context !== undefined || block.at('kubernetes').items !== null;
      return env.KUBERNETES_SERVICE_HOST && !isForAnother && existsSync(POD_TOKEN) ? entry : null;
    }),
    prometheus: entries(block.at('prometheus'), written.prometheus, ({ url, ...entry }, place) => {
      if (!place.at('url').isWritten) place.at('url').refuse('is required');
      return url ? { ...entry, url } : null;
    }),
    runbooks: entries(block.at('runbooks'), written.runbooks, (entry, place) => {
      if (!place.at('allow').isWritten && !place.at('dir').isWritten) place.refuseKey('needs `allow` or a `dir`');
      return entry.dir || entry.allow.length > 0 ? { ...entry, dir: absolute(entry.dir) } : null;
    }),
  };
}

function entries<Entry extends { matchers: string[] }, Ready extends object>(
  kind: Value,
  written: Entry | Entry[] | undefined,
  prepare: (entry: Entry, place: Value) => Ready | null,
): (Omit<Ready, 'matchers'> & { matchers: Matcher[]; path: string })[] {
  if (kind.spelling === '') kind.refuseKey('has nothing under it; write its keys, or {} if it needs none');
  let servesAll: string | undefined;
  return ([written ?? []].flat() as Entry[]).flatMap((entry, index) => {
    const place = kind.at(index);
    const matchers = entry.matchers.flatMap((text, at) => matchersAt(place.at('matchers', at), text));
    const ready = prepare(entry, place);
    if (!ready) return [];
    if (servesAll) place.refuse(`is never used, since ${servesAll} has no matchers and serves every alert`);
    if (entry.matchers.length === 0) servesAll ??= place.path;
    return [{ ...ready, matchers, path: place.path }];
  });
}
