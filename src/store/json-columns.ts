import type { InsertQueryNode, OperationNode, UpdateQueryNode } from 'kysely';
import { kysely } from './kysely.js';
import type { Tables } from './tables.js';

/** Requires each column that holds an object or a list, and forbids the others. */
type JsonColumns<Row> = { [Column in keyof Row as NonNullable<Row[Column]> extends object ? Column : never]: true } & {
  [Column in keyof Row]?: NonNullable<Row[Column]> extends object ? true : never;
};

/** Every table, with the columns that are stored as JSON text and parsed on reading. */
const JSON_COLUMNS: { [Name in keyof Tables]: JsonColumns<Tables[Name]> } = {
  schema_version: {},
  incidents: { headline: true, audience: true },
  alerts: { alert: true },
  resolves: {},
  runs: { crashes: true, cancellation: true, headline: true, activity: true, verdict: true },
  results: { result: true, input: true, recording: true },
  journal: {},
  side_effects: {},
  limit_refusals: {},
  approvals: { request: true, votes: true, decision: true },
  marked_verdicts: { answer: true, marks: true },
  track_records: { subject: true },
  marks_by_day: {},
  daily_totals: {},
  remarks: { said: true, answer: true },
  pipeline_versions: {},
  replicas: { versions: true },
  outbox: { place: true, problem: true, content: true },
  outbox_lanes: { sending: true },
  schedules: {},
  pauses: { matchers: true, origin: true },
  holds: {},
  outages: { labels: true, cards: true, calls: true },
  outage_members: {},
  outage_pages: {},
  held_webhooks: { message: true },
  sessions: { account: true },
  audit: { facts: true },
  search_segments: { bounds: true },
  search_shards: {},
  search_places: {},
  search_removed: {},
  settings: { setting: true },
};

export const TABLE_NAMES: readonly string[] = Object.keys(JSON_COLUMNS);

/** The JSON columns of the tables that a query takes its rows from. One that is selected under an alias stays text. */
export function jsonColumnsOf(node: OperationNode): string[] {
  const { AliasNode, TableNode } = kysely;
  if (TableNode.is(node)) return Object.keys(JSON_COLUMNS[node.table.identifier.name as keyof Tables]);
  if (AliasNode.is(node)) return jsonColumnsOf(node.node);
  if (!node.kind.endsWith('QueryNode')) return [];
  const { from, joins = [], into, table } = node as UpdateQueryNode & Pick<InsertQueryNode, 'into'>;
  const sources = [into, table, ...(from?.froms ?? []), ...joins.map((join) => join.table)];
  return [...new Set(sources.flatMap((source) => (source ? jsonColumnsOf(source) : [])))];
}
