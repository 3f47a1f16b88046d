import { fetchPool } from '../../../base/network/fetch-pool.js';
import { readdir } from 'node:fs/promises';
import { brief } from '../../../base/lines.js';
import { messageOf } from '../../../base/text.js';
import { NotServed, notSentError } from '../../errors.js';
import type { Access, CreateSource } from '../source.js';
import { prefixOf, segmentsOf } from './allowed.js';
import { readFromFolder } from './folder.js';
import { fetchPage, get, shown } from './page.js';
import { plainTextOf, type Runbook } from './text.js';

export const createSource: CreateSource<'runbooks'> = ({ allow, dir, path }, { network }) => {
  const prefixes = allow.map((prefix) => new URL(prefix));
  const pool = fetchPool(network);

  /** The folder comes first, since the wiki may be down with the rest. */
  async function find(url: string, signal: AbortSignal): Promise<Runbook> {
    const link = URL.parse(url);
    const segments = segmentsOf(link?.pathname ?? url.replace(/[?#].*/s, ''));
    const found = dir && segments && (await readFromFolder(dir, segments));
    if (found) return found;
    if (link && prefixOf(link, prefixes)) return fetchPage(link, prefixes, pool, signal);
    const causes = [dir && `${path}.dir has no such file`, allow.length > 0 && `it is outside ${path}.allow`];
    throw new NotServed(`the runbook ${brief(url, 300)} was not read: ${causes.filter(Boolean).join(', and ')}`);
  }

  async function tryPrefix(prefix: URL, signal: AbortSignal): Promise<Access> {
    const { status, body } = await get(prefix, prefix, pool, signal);
    await body?.cancel();
    const detail = `${shown(prefix)} answers ${status}`;
    // A prefix need not be a page itself.
    if (status !== 401 && status !== 403 && status < 500) return { status: 'ok', detail };
    return { status: 'warning', detail, cure: 'try one of its runbooks with `tocsin tool runbooks/read`' };
  }

  async function tryFolder(folder: string): Promise<Access> {
    if ((await readdir(folder)).length > 0) return { status: 'ok', detail: `${folder} can be read` };
    return { status: 'warning', detail: `${folder} is empty`, cure: 'put the runbooks there' };
  }

  const orFault = (trial: Promise<Access>, key: string): Promise<Access> =>
    trial.catch((error: unknown) => ({ status: 'failed', detail: messageOf(error), cure: `check ${path}.${key}` }));

  return {
    tools: {
      async read({ url }, { signal }) {
        const fragment = /#(.*)/s.exec(url.trim())?.[1] ?? '';
        const { text, lacksSection } = plainTextOf(await find(url.trim(), signal), fragment);
        if (!text) throw notSentError(`the runbook ${brief(url, 300)} has no text; its page may need a browser`);
        if (text.includes('\0')) throw notSentError(`the runbook ${brief(url, 300)} is not UTF-8 text`);
        if (lacksSection) {
          // Its first heading may be that of another alert's runbook.
          const summary = `The runbook has no section #${brief(fragment, 200)}, so this is the whole page.`;
          const whole = `${summary}\n\n${text}`;
          return { data: { summary, text: whole }, text: whole };
        }
        const title =
          /^(.+)\n[=-]{3}/.exec(text)?.[1] ?? /^#{1,6} (.+)/m.exec(text)?.[1] ?? text.split('\n', 1)[0] ?? '';
        return { data: { summary: `Runbook: ${brief(title, 200)}`, text }, text };
      },
    },
    checkAccess: (_needs, signal) =>
      Promise.all([
        ...(dir ? [orFault(tryFolder(dir), 'dir')] : []),
        ...prefixes.map((prefix) => orFault(tryPrefix(prefix, signal), 'allow')),
      ]),
    close: () => pool.close(),
  };
};
