// The filters of lists, for the API and the console alike.
import { z } from 'zod';
import { type Matcher, parseTypedMatchers } from '../../alerts/matchers.js';
import { knownRank, SEVERITIES } from '../../alerts/severity.js';
import { LIMITS } from '../../base/limits.js';
import { messageOf } from '../../base/text.js';
import { toList } from '../../base/values.js';
import { Refusal } from '../../incidents/refusal.js';
import { wordsOf } from '../../incidents/search/segment.js';
import type { Service } from '../../incidents/service.js';
import { type ListFilter, type ListPage, listPage } from '../../store/queries/lists.js';
import type { Tables } from '../../store/tables.js';
import { period, periodOf } from './period.js';

const text = z.string().max(LIMITS.searchChars, `the limit is ${LIMITS.searchChars} characters`);

const asSeverity = (given: unknown): unknown => SEVERITIES[knownRank(String(given)) ?? -1] ?? given;

const searchFields = {
  q: text.optional().describe("Words, or parts of words, that must all be in its alerts or its runs' findings."),
  matcher: z
    .union([text, z.array(text)], `must be matchers of up to ${LIMITS.searchChars} characters`)
    .optional()
    .describe('Such as `service=~"cart|shop", env!="dev"`. One alert must fit them all. It may be repeated.'),
  severity: z
    .preprocess(asSeverity, z.enum(SEVERITIES))
    .optional()
    .describe('Of any of its alerts. Other spellings, such as `P1`, are taken too.'),
  ...period,
};

export type SearchFilter = z.output<z.ZodObject<typeof searchFields>>;
export type Listed = 'incidents' | 'runs' | 'approvals';

/** Approvals are not searched. */
export function searchFieldsOf(table: Listed): typeof searchFields {
  return (table === 'approvals' ? {} : searchFields) as typeof searchFields;
}

export async function findPage<Table extends Listed>(
  service: Service,
  table: Table,
  { q = '', matcher = [], severity, since, until, ...filter }: ListFilter & SearchFilter,
): Promise<ListPage<Tables[Table]>> {
  const words = typedWords(q);
  const matchers = toList(matcher).flatMap(readMatchers);
  if (words.length + matchers.length > LIMITS.searchTerms) {
    throw new Refusal('invalid', `a search takes at most ${LIMITS.searchTerms} words and matchers`);
  }
  if (table === 'approvals' || (words.length + matchers.length === 0 && !(severity ?? since ?? until))) {
    return listPage(service.store, table, filter);
  }
  const { status, pipeline, cursor, limit } = filter;
  const rank = severity && SEVERITIES.indexOf(severity);
  const times = periodOf({ since, until }, service.clock.now());
  const { search } = await import('../../incidents/search/search.js');
  const page = await search(service, { table, words, matchers, rank, status, pipeline, cursor, limit, ...times });
  return page as ListPage<Tables[Table]>;
}

/** Without the quotes, wildcards and commas that people put around words out of habit. */
function typedWords(q: string): string[] {
  const words = wordsOf(q.replace(/(?<==)["“]/g, '').replace(/["“”]/g, ' '));
  return [
    ...new Set(words.map((word) => word.replace(/^['‘`*]+|['’`*,]+$/g, '') || word).filter((word) => word !== ',')),
  ];
}

function readMatchers(text: string): Matcher[] {
  try {
    return parseTypedMatchers(text);
  } catch (error) {
    throw new Refusal('invalid', `matcher: ${messageOf(error)}`);
  }
}
