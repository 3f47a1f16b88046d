// What a preview says of the environment. Any variable may hold a secret, so only the server is spelled out.
import { keyOf } from '../../base/hash.js';
import { mapStrings } from '../../base/values.js';
import { findVariables, valueOf } from '../../base/variables.js';
import { fillDraft, showDraft } from '../../pipeline/request/draft.js';
import type { Destination } from '../executor.js';
import type { Preview, StepRequest } from '../host.js';
import type { RunState } from '../run-state.js';
import { ANY_TEXT, type RenderedStep } from './preview.js';

const UP_TO_PATH = /^(?:https?:\/\/)?(?:\$\{[^}]*\}|[^/?#])*/i;
/** The key of the address's hash. No variable can have this name. */
const ADDRESS = '/';

/** Its config, with the variables before the URL's path expanded. */
export function withServer({ executor, draft }: RenderedStep, { host }: RunState): StepRequest['config'] {
  const config = showDraft(draft);
  if (executor !== 'http') return config;
  const { url } = draft.value as { url: string };
  const [server = ''] = UP_TO_PATH.exec(url) ?? [];
  const parts = [
    fillDraft({ value: { url: server } }, host.env, host.masker),
    showDraft({ value: { url: url.slice(server.length) } }),
  ];
  return { ...config, url: parts.map((part) => part.url).join('') };
}

/** `filled` is the config as it is sent. A rotated credential changes no hash, unless it is in the URL's path. */
export function destinationOf(
  rendered: RenderedStep,
  filled: StepRequest['config'],
  cluster: Destination | null,
  run: RunState,
): Pick<Preview, 'host' | 'hashes'> {
  const { env, masker } = run.host;
  const url = rendered.executor === 'http' ? URL.parse(String(filled.url).trim()) : null;
  const host = url && !ANY_TEXT.test(url.host) ? url.host : null;
  const values = new Map<string, string>();
  if (url && host && !ANY_TEXT.test(url.pathname)) values.set(ADDRESS, url.origin + url.pathname);
  mapStrings(rendered.draft.value, (text) => {
    for (const variable of findVariables(text)) {
      const value = valueOf(variable, env) ?? '';
      if (masker.credentials(value) === value) values.set(variable.name, value);
    }
    return text;
  });
  return {
    host: host ?? (cluster && masker.text(cluster.text)),
    hashes: Object.fromEntries([...values].map(([name, value]) => [name, keyOf([run.input.id, value])])),
  };
}
