// Tells the kinds of entry apart, and gives each what all have: a name, a `when` and a weight.
import { LIMITS } from '../../base/limits.js';
import { nearest } from '../../base/nearest.js';
import { read, type Value } from '../../base/yaml/index.js';
import { compileApproval } from './approval.js';
import { blockCompilers, type Open } from './blocks.js';
import { NO_SCORE } from './min-precision.js';
import { compileStep, gateOf } from './step.js';
import { entrySchemas, type Kind, stepSchema } from '../schema.js';
import { conditionAt, type CompileScope } from './scope.js';
import { compileUse } from './use.js';
import type { Named, StepNames } from '../step-names.js';
import type { Entry } from '../types.js';
import { holdsApproval } from '../walk.js';

const KINDS = Object.keys(entrySchemas) as Kind[];
const COMPILERS = { ...blockCompilers, use: compileUse };
const GATE_KEYS = ['confidence_threshold', 'min_precision', 'on_low_confidence', 'on_abort'];

export function compileEntries(places: Value[], scope: CompileScope, names: StepNames): Entry[] {
  return places.flatMap((place) => compileEntry(place, scope, names) ?? []);
}

function compileEntry(written: Value, scope: CompileScope, names: StepNames): Entry | null {
  const { kind, place } = identify(written);
  if (!place.fields) {
    place.refuse(
      kind === 'step' ? `must be a step, or one of: ${KINDS.join(', ')}, use` : 'must be a map of keys and values',
    );
    return null;
  }
  if (kind !== 'step' && kind !== 'end' && scope.within.length >= LIMITS.entryDepth) {
    place.refuseKey(`entries are nested more than ${LIMITS.entryDepth} levels deep`);
    return null;
  }
  const isBranch = scope.within.at(-1)?.owner.kind === 'parallel';
  if (!isBranch && kind !== 'fan_out' && place.at('weight').isSet) {
    place.at('weight').refuseKey('only a branch of a group has a weight');
  }
  const onAbort = place.at('on_abort');
  if (onAbort.isSet && onAbort.isScalar) scope.file.onAborts.push(onAbort);

  let declared: Named | undefined;
  const open: Open = (keys) => {
    const named = (declared = names.declare(place.at('name'), keys.name, kind, scope.within));
    const when = keys.when === undefined ? null : conditionAt(place.at('when'), keys.when, scope);
    return {
      named,
      base: { name: named.name, when: when && { expression: when, strict: false }, weight: keys.weight },
      inside: (inner, arm = 0) => ({ ...inner, within: [...inner.within, { owner: named, arm }] }),
      compile: (places, inner) => compileEntries(places, inner, names),
    };
  };
  const entry = kind === 'step' ? compileLeaf(place, isBranch, scope, open) : COMPILERS[kind](place, scope, open);
  if (declared) names.finish(declared);
  if (holdsApproval(entry)) makeStrict(entry);
  scope.file.places.set(entry, place);
  return entry;
}

function compileLeaf(place: Value, isBranch: boolean, scope: CompileScope, open: Open): Entry {
  const keys = read(place, stepSchema);
  const { base } = open(keys);
  const isHuman = keys.executor === 'human';
  for (const key of isBranch ? GATE_KEYS : []) {
    // An approval may keep `on_abort`, since a rejection aborts the run whatever the group's gate says.
    if (isHuman && key === 'on_abort') continue;
    if (place.at(key).isSet) place.at(key).refuseKey('a branch is judged by the join alone; set this on the group');
  }
  if (isHuman && !isBranch && keys.min_precision !== undefined) place.at('min_precision').refuseKey(NO_SCORE);
  if (isHuman) return compileApproval(place, keys, base, scope);
  return compileStep(place, keys, base, isBranch ? null : gateOf(keys, scope), scope);
}

/** The entry's kind, and the map of its keys: those inside its block, and any written beside it. */
function identify(written: Value): { kind: Named['kind']; place: Value } {
  const beside = new Map(written.fields);
  if (beside.has('use') || (beside.has('uses') && !beside.has('executor'))) return { kind: 'use', place: written };
  if (beside.has('executor')) return { kind: 'step', place: written };
  let key = [...beside.keys()].find((each) => Object.hasOwn(entrySchemas, each));
  key ??= [...beside].find(([each, field]) => field.fields && !(each in stepSchema.shape) && nearest(each, KINDS))?.[0];
  if (key === undefined) return { kind: 'step', place: written };

  const kind = nearest(key, KINDS) as Kind;
  const block = written.at(key);
  if (kind !== key) block.source.report(block.keyStart, `${block.path}: unknown key; did you mean "${kind}"?`);
  if (block.isSet && !block.fields) return { kind, place: block };
  beside.delete(key);
  const fields = new Map(block.fields);
  for (const [name, field] of beside) {
    if (fields.has(name)) field.refuseKey(`is also written inside "${key}"`);
    else fields.set(name, field);
  }
  return { kind, place: Object.assign(block, { fields, scalar: undefined }) };
}

/** Makes a missing value an error in the entry's conditions, so that one cannot silently skip an approval. */
function makeStrict(entry: Entry): void {
  if (entry.when) entry.when.strict = true;
  if (entry.kind === 'if') entry.condition.strict = true;
  else if (entry.kind === 'route') entry.on.strict = true;
  else if (entry.kind === 'repeat') entry.until.strict = true;
  else if (entry.kind === 'fan_out' || entry.kind === 'loop') entry.strict = true;
}
