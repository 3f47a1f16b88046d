// The search index. incidents/search/segment.ts explains its parts.
export type Searched = 'incidents' | 'runs';

/** The least and the greatest id and time that a segment has held. */
export interface Bounds {
  ids: [string, string];
  times: [number, number];
}

export interface SearchSegment {
  id: number;
  /** Raised each time it is written. */
  revision: number;
  /** How many slots it has given out, and to how many alerts at the time. */
  slots: number;
  alerts: number;
  /** The `Masker.key` that all of it was masked by. Empty if there were several. */
  masked_by: string;
  bounds: Partial<Record<Searched, Bounds>>;
}

/** Some of the values of one field of a segment. Both lists are JSON, and the second has the units of each value. */
export interface SearchShard {
  /** The segment and the field. */
  key: string;
  part: number;
  terms: string;
  units: string;
}

/** Which incident or run a unit stands for. */
export interface SearchPlace {
  /** The segment and the unit. */
  key: string;
  id: string;
  incident_id: string;
  at: number;
}

export interface SearchTables {
  search_segments: SearchSegment;
  search_shards: SearchShard;
  search_places: SearchPlace;
  /** Incidents that retention has removed, until they are out of the index too. */
  search_removed: { id: string };
}
