import { isRecord } from '../../base/values.js';

export type Frame = Record<string, unknown>;

/** A part of a frame. One that is missing or malformed reads as empty, so that no frame can throw. */
export function fieldsOf(value: unknown): Frame {
  return isRecord(value) ? value : {};
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function countOf(value: unknown): number {
  return typeof value === 'number' && value > 0 && Number.isFinite(value) ? value : 0;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
