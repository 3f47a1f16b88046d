import { stripVTControlCharacters } from 'node:util';
import { hideLookalikes } from '../../../base/lookalikes.js';
import { ApiError, type KubeApi } from './api.js';
import { pathOf } from './kinds.js';
import type { Pod } from './objects.js';
import { credentialsOf, hideEach } from './redact.js';

const MOST_BYTES = 256 * 1024;
/** The kubelet says this with a 200. */
const NO_LOG = /^(unable to retrieve container logs|failed to try resolving symlinks)/;

export interface LogRequest {
  pod: Pod;
  container: string;
  previous: boolean;
  sinceSeconds?: number;
}

/** The last lines, without colours. Credentials are hidden before any line is cut or picked, which could leave half of one. */
export async function readLog(
  api: KubeApi,
  { pod, previous, ...query }: LogRequest,
  tailLines: number,
  signal: AbortSignal,
): Promise<string[]> {
  const path = `${pathOf('Pod', pod.metadata.namespace, pod.metadata.name)}/log`;
  const read = (lines: number): Promise<string> =>
    api.text(
      path,
      { query: { ...query, previous: previous || undefined, tailLines: lines, limitBytes: MOST_BYTES } },
      signal,
    );
  let text = await read(tailLines);
  // The server cuts the end off, which is the part that matters. So it is asked again, for half as many lines as fitted.
  if (Buffer.byteLength(text) >= MOST_BYTES) text = await read(Math.ceil(text.split('\n').length / 2));
  if (NO_LOG.test(text)) throw new ApiError(404, text.trim());
  const lines = hideLookalikes(hideEach(stripVTControlCharacters(text), credentialsOf(pod))).split(/\r?\n/);
  return lines.filter((line) => line.trim()).slice(-tailLines);
}
