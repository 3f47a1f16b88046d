import { hostname } from 'node:os';
import type { Clock } from '../../base/clock.js';
import { keyOf } from '../../base/hash.js';
import { newId } from '../../base/ids.js';
import type { Pipeline } from '../../pipeline/types.js';
import {
  countHeartbeat,
  deleteReplica,
  otherReplicas,
  replicasServingOtherSets,
  saveReplica,
} from '../../store/queries/replicas.js';
import { writeSetting } from '../../store/queries/settings.js';
import type { Db, Store, Tx } from '../../store/store.js';
import type { PipelineVersion, Replica } from '../../store/tables.js';

export type ServedSet = Pick<Replica, 'set_id' | 'versions'>;

export function setOf(pipelines: Pipeline[]): ServedSet {
  const versions = pipelines.map(({ name, sha256 }) => ({ name, sha256 })).sort((a, b) => (a.name < b.name ? -1 : 1));
  return { set_id: keyOf(versions), versions };
}

/** The pipelines that the two sets have in different versions, or that only one has. */
export function differingNames(one: readonly PipelineVersion[], other: readonly PipelineVersion[]): string[] {
  const byName = (set: readonly PipelineVersion[]): Map<string, string> =>
    new Map(set.map(({ name, sha256 }) => [name, sha256]));
  const [ours, theirs] = [byName(one), byName(other)];
  return [...new Set([...ours.keys(), ...theirs.keys()])].filter((name) => ours.get(name) !== theirs.get(name));
}

export const HEARTBEAT_MS = 1000;
/** Counted in this replica's own heartbeats, so that neither a database outage nor a clock step removes anyone. */
const MOST_MISSED = 8;

interface Sighting {
  heartbeats: number;
  missed: number;
  /** It has had a heartbeat since this replica started, so its row is not left from a crash. */
  isAlive: boolean;
}

/** This replica's row in the database, and what it knows of the others. On SQLite there are none. */
export class Replicas {
  private readonly self: Pick<Replica, 'id' | 'host' | 'started_at'>;
  private others = new Map<string, Sighting>();
  private agreed = false;

  constructor(
    private readonly store: Store,
    clock: Clock,
    private readonly isShared: boolean,
  ) {
    this.self = { id: newId(), host: hostname(), started_at: clock.now() };
  }

  async announce(tx: Tx, set: ServedSet): Promise<void> {
    if (this.isShared) await saveReplica(tx, { ...this.self, ...set });
    await this.storeIfAgreed(tx, set, false);
  }

  async heartbeat(set: ServedSet): Promise<void> {
    if (!this.isShared) return;
    this.others = await this.store.write(async (tx) => {
      const isListed = (await countHeartbeat(tx, this.self)) > 0;
      await (isListed ? this.storeIfAgreed(tx, set, this.agreed) : this.announce(tx, set));
      const rows = await otherReplicas(tx, this.self);
      return new Map(rows.map(({ id, heartbeats }) => [id, sighting(heartbeats, this.others.get(id))]));
    });
    for (const [id, { missed }] of this.others) {
      if (missed >= MOST_MISSED) await this.store.write((tx) => deleteReplica(tx, { id }));
    }
  }

  async leave(): Promise<void> {
    if (this.isShared) await this.store.write((tx) => deleteReplica(tx, this.self));
  }

  /** The other replicas that serve another set. */
  async disagreeing(db: Db, { set_id }: ServedSet): Promise<Replica[]> {
    return this.isShared ? replicasServingOtherSets(db, { id: this.self.id, set_id }) : [];
  }

  isKnownAlive({ id }: Replica): boolean {
    return this.others.get(id)?.isAlive ?? false;
  }

  /** A replica that starts with broken files serves this set, so one replica's old files must not become it. */
  private async storeIfAgreed(tx: Tx, { set_id, versions }: ServedSet, isStored: boolean): Promise<void> {
    const agreed = !this.isShared || (await otherReplicas(tx, this.self)).every((other) => other.set_id === set_id);
    if (agreed && !isStored) await writeSetting(tx, 'pipelines', { versions });
    tx.afterCommit(() => (this.agreed = agreed));
  }
}

function sighting(heartbeats: number, last: Sighting | undefined): Sighting {
  if (last?.heartbeats === heartbeats) return { ...last, missed: last.missed + 1 };
  return { heartbeats, missed: 0, isAlive: last !== undefined };
}
