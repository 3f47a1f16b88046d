import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const remarks: Migration = ({ idType: id }) => [
  sql`create table remarks (
      id ${id} primary key, incident_id ${id} not null, key ${id} not null, kind text not null,
      created_at ${time} not null, said text not null, attempts integer not null, answer text)`,
  sql`create unique index remarks_by_key on remarks (key)`,
  sql`create index remarks_of_incident on remarks (incident_id, id)`,
  sql`create index waiting_questions on remarks (id) where kind = 'question' and answer is null`,
  sql`create index cards_by_place on outbox (place) where seq = 0 and place is not null`,
];
