// The files of shared steps. A name is looked up among those found, never made into a path, so it cannot leave the folder.
import { existsSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { suggest } from '../../base/nearest.js';
import { shownPath } from '../../base/paths.js';
import { collectProblems, parseYaml, type Problem, read } from '../../base/yaml/index.js';
import { readTextFile, type TextFile, type Value } from '../../base/yaml/index.js';
import { findYamlFiles, TEST_FILE, YAML_FILE } from '../files.js';
import { sharedFileSchema } from '../schema.js';
import type { SharedText } from '../types.js';
import { variableNameMistake } from '../variable-names.js';
import { groupBy } from '../../base/values.js';

export interface SharedFile extends SharedText {
  root: Value;
}

function findSharedFiles(dir: string | undefined): string[] {
  return dir !== undefined && existsSync(dir) ? findYamlFiles(dir).filter((path) => !TEST_FILE.test(path)) : [];
}

/** What changes when they do. */
export function readSharedFiles(dir: string | undefined): unknown[] {
  const problems: Problem[] = [];
  const paths = collectProblems(problems, () => findSharedFiles(dir)) ?? [];
  return [paths.map((path) => collectProblems(problems, () => readTextFile(path))), problems];
}

/** One load's view of them: each is read once, when it is first used. */
export class SharedFiles {
  private paths: Map<string, string[]> | undefined;
  private readonly opened = new Map<string, SharedFile | Problem[]>();

  constructor(
    private readonly dir: string | undefined,
    private readonly readFile: (path: string) => TextFile = readTextFile,
  ) {}

  /** Those that were stored with a version of a pipeline. */
  static of(texts: readonly SharedText[]): SharedFiles {
    const byPath = new Map(texts.map(({ name, text }) => [`${name}.yaml`, text]));
    const files = new SharedFiles(undefined, (path) => ({ path, text: byPath.get(path) ?? '' }));
    files.paths = new Map(texts.map(({ name }) => [name, [`${name}.yaml`]]));
    return files;
  }

  unopened(): string[] {
    return [...this.index().keys()].filter((name) => !this.opened.has(name));
  }

  /** The file; or its problems; or, as text, why there is no such file. */
  open(written: string): SharedFile | Problem[] | string {
    const name = written.replace(YAML_FILE, '');
    const [path, twin] = this.index().get(name) ?? [];
    if (path === undefined) return this.whyNot(name);
    if (twin !== undefined) return `both ${shownPath(path)} and ${shownPath(twin)} are called "${name}"; remove one`;
    const problems: Problem[] = [];
    const file = this.opened.get(name) ?? collectProblems(problems, () => parseShared(name, this.readFile(path)));
    this.opened.set(name, file ?? problems);
    return file ?? problems;
  }

  private whyNot(name: string): string {
    if (this.dir === undefined) return 'there is no folder of shared steps; set steps_dir to one of its own';
    const dir = shownPath(this.dir);
    if (/^[/.~]|\\|\/\./.test(name)) return `must be the name of a file in ${dir}, such as triage or team/triage`;
    if (!existsSync(this.dir)) return `there is no "${name}", since steps_dir, ${dir}, does not exist`;
    return `there is no "${name}" in ${dir}${suggest(name, this.index().keys())}`;
  }

  private index(): Map<string, string[]> {
    const nameOf = (path: string): string =>
      relative(this.dir ?? '', path)
        .replace(YAML_FILE, '')
        .replaceAll(sep, '/');
    return (this.paths ??= groupBy(findSharedFiles(this.dir), nameOf));
  }
}

/** As inputs are declared in other tools. The map itself would be the default, and a true one. */
function isDeclaration({ fields }: Value): boolean {
  const keys = [...(fields?.keys() ?? [])];
  const isKnown = (key: string): boolean => ['default', 'required', 'description', 'type'].includes(key);
  return keys.every(isKnown) && (keys.includes('default') || keys.includes('required'));
}

/** Throws a `LoadError` for what is wrong with it whoever uses it. */
function parseShared(name: string, file: TextFile): SharedFile {
  const root = parseYaml(file);
  if (!root.fields)
    root.source.giveUp(root.start, 'a shared file is a map with a `steps` list, and there is none here');
  read(root, sharedFileSchema);
  for (const [param, place] of root.at('params').fields ?? []) {
    const mistake = variableNameMistake(param);
    if (mistake) place.refuseKey(mistake);
    else if (isDeclaration(place)) place.refuseKey('write the default itself here, or null if it must be given');
  }
  root.source.throwIfAnyProblem();
  return { name, text: file.text, root };
}
