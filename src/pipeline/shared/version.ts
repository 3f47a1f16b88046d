// A version of a pipeline as it is hashed and stored: its file, with the shared files that it uses.
import type { Pipeline, SharedText } from '../types.js';

/** No YAML can start with `@`, so no pipeline's own text is taken for a bundle. */
const BUNDLE = '@bundle\n';

type Texts = Pick<Pipeline, 'source' | 'shared'>;

/** Without shared files it is the file's text. It holds no path, so replicas agree wherever their files are. */
export function packVersion({ source, shared }: Texts): string {
  return shared.length === 0 ? source : BUNDLE + JSON.stringify({ source, shared });
}

export function unpackVersion(text: string): Texts {
  if (!text.startsWith(BUNDLE)) return { source: text, shared: [] };
  return JSON.parse(text.slice(BUNDLE.length)) as { source: string; shared: SharedText[] };
}
