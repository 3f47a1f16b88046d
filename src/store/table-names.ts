import type { Tables } from './tables.js';

const TABLES: Record<keyof Tables, true> = {
  schema_version: true,
  incidents: true,
  alerts: true,
  resolves: true,
  runs: true,
  results: true,
  journal: true,
  side_effects: true,
  limit_refusals: true,
  approvals: true,
  pipeline_versions: true,
  replicas: true,
  outbox: true,
  outbox_lanes: true,
  sessions: true,
  settings: true,
};

export const TABLE_NAMES: readonly string[] = Object.keys(TABLES);
