import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

const dayOf = (column: string): unknown => sql.raw(`cast(floor(${column}) as bigint) / 86400000 * 86400000`);

export const dailyTotals: Migration = ({ idType: id, clustered }) => [
  sql`create table daily_totals (day ${time} not null, pipeline text not null, measure ${id} not null, part ${id} not null,
      count integer not null, sum double precision not null, primary key (day, pipeline, measure, part)) ${clustered}`,
  sql`alter table incidents add column attention_reset_at ${time}`,

  // When a later round of an incident began was not kept, so only first rounds count.
  sql`insert into daily_totals
      select ${dayOf('acknowledged_at')}, pipeline, 'acknowledged', '', count(*), sum(acknowledged_at - opened_at)
      from incidents where acknowledged_at >= opened_at and pipeline is not null and page_round = 1 group by 1, 2`,
  sql`insert into daily_totals
      select ${dayOf('settled_at')}, pipeline, case status when 'expired' then 'expired' else 'decided' end, '',
        count(*), sum(settled_at - created_at)
      from approvals where status in ('approved', 'rejected', 'expired') and settled_at >= created_at group by 1, 2, 3`,
  // Earlier runs must not pass for free ones. Reading their results for the models would hold up the start.
  sql`insert into daily_totals
      select ${dayOf('created_at')}, pipeline, 'unpriced "runs before the upgrade"', '', 0, 0
      from runs where verdict not like '%"confidence":null%' group by 1, 2`,
];
