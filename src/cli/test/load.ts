import { parseYaml, read, type TextFile, type Value } from '../../base/yaml/index.js';
import { testFileSchema, type TestKeys } from './schema.js';
import { readTurns, type Turns } from './turns.js';

const ALERT_KEYS = ['alert', 'alerts', 'alert_file'] as const;

/** One test, with what it takes over from the top of its file. */
export interface TestCase extends Omit<TestKeys, 'script'> {
  place: Value;
  /** Where `key` is written for this test. */
  placeOf(key: keyof TestKeys): Value;
  script: Turns[];
  sharedScript: Turns[];
}

/** Throws a `LoadError` with all that is wrong in the file. */
export function loadTests(file: TextFile): TestCase[] {
  const root = parseYaml(file);
  if (!root.fields) root.source.giveUp(root.start, 'a test file is a map with a `tests` list, and there is none here');
  const { tests, ...shared } = read(root, testFileSchema);
  if (tests.length === 0) root.at('tests').refuseKey('there are no tests in this file');
  const sharedScript = scriptAt(root);
  const hasSharedAlert = hasAlert(root);

  const names = new Set<string>();
  const cases = tests.map((keys, index): TestCase => {
    const place = root.at('tests', index);
    if (names.has(keys.name)) place.at('name').refuse('another test in this file has this name');
    names.add(keys.name);
    const hasOwnAlert = hasAlert(place);
    if (!hasOwnAlert && !hasSharedAlert && !(keys.pipeline ?? shared.pipeline)) {
      place.report('it needs an "alert", "alerts" or an "alert_file", or a "pipeline" that has a schedule');
    }
    checkExpectations(place.at('expect'));
    const { alert, alerts, alert_file } = hasOwnAlert ? keys : shared;
    return {
      ...shared,
      ...keys,
      ...{ alert, alerts, alert_file },
      env: { ...shared.env, ...keys.env },
      place,
      placeOf: (key) => (place.at(key).isSet ? place : root).at(key),
      script: scriptAt(place),
      sharedScript,
    };
  });
  root.source.throwIfAnyProblem();
  return cases;
}

function scriptAt(holder: Value): Turns[] {
  return [...(holder.at('script').fields?.values() ?? [])].map(readTurns);
}

function hasAlert(holder: Value): boolean {
  const [first, second] = ALERT_KEYS.filter((key) => holder.at(key).isSet);
  if (second) holder.at(second).refuseKey(`cannot stand beside "${first ?? ''}"`);
  return first !== undefined;
}

/** An expectation with nothing in it could never fail. */
function checkExpectations(expect: Value): void {
  const refuseHollow = (place: Value): void => {
    if (place.key === 'ended_by' && place.scalar === null && place.spelling) return;
    if (place.key === 'mention' && place.items) return;
    const parts = place.items ?? (place.fields && [...place.fields.values()]);
    if (parts ? parts.length === 0 : !place.isSet) place.refuseKey('it expects nothing');
    // What a request holds is data, which may well be empty.
    const isRequest = place.key === 'request' || place.parent?.key === 'requests';
    if (!isRequest) parts?.forEach(refuseHollow);
  };
  refuseHollow(expect);
}
