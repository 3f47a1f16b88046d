// BullMQ ends a job by storing its result and an event, looking for its parent and children, and then deleting it. That
// is a quarter of the database's work in a storm, and tocsin's jobs have no result and no family.
import { type MinimalJob, PostgresConnection, PostgresQueueBackend, type QueueBaseOptions } from 'bullmq';
import type { PgPool } from 'bullmq';
import type { Backend } from './bullmq-backend.js';

/** The lock and the two calls are those of BullMQ's `move_to_completed`. They queue a wake-up that came meanwhile. */
const DELETE_JOB = `with deleted as (
    delete from job where queue = $1 and id = $2 and state = 'active' and lock_token = $3 returning dedup_id
  ), locked as materialized (
    select dedup_id, pg_advisory_xact_lock(hashtext('bullmq:dedup:' || $1 || ':' || dedup_id)) from deleted
  )
  select dedup_finalize($1, dedup_id, $2, $4), requeue_dedup_next($1, dedup_id, $4) from locked`;

export class DeletingEndedJobs extends PostgresQueueBackend {
  constructor(
    private readonly backend: Backend,
    name: string,
    options: QueueBaseOptions<PgPool>,
  ) {
    super(new PostgresConnection(backend.connection), name, options, true, name);
  }

  /** A job that has been handed to another replica is left alone. */
  override async moveToCompleted(
    { id }: Pick<MinimalJob, 'id'>,
    _result: unknown,
    _keep: unknown,
    token: string,
    fetchNext: boolean,
  ): Promise<{ result: unknown[] | undefined; finishedOn: number }> {
    const finishedOn = Date.now();
    const [, result] = await Promise.all([
      this.backend.query(DELETE_JOB, [this.queueName, id, token, finishedOn]),
      fetchNext ? this.moveToActive(token) : undefined,
    ]);
    return { result, finishedOn };
  }
}
