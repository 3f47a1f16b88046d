// Statements that go to PostgreSQL together and are answered together. The driver's own queries each end in a Sync, which
// costs a system call on both sides, and each has its columns described anew.
import pg from 'pg';
import type { QueryResult } from '../store.js';

export const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

const MOST_PREPARED = 500;

export interface Statement {
  text: string;
  values: (string | null)[];
}

/** A statement as one connection knows it. The server refuses it if a migration has changed its columns since. */
interface Prepared {
  name: string;
  isParsed: boolean;
  columns: { name: string; parse: (text: string) => unknown }[];
  blankRow: Record<string, unknown>;
}

const preparedOn = new WeakMap<pg.Connection, Map<string, Prepared>>();

/** The driver calls its methods. After an error the server skips the rest, so the whole packet fails. */
export class Packet implements pg.Submittable {
  private readonly sent: Prepared[] = [];
  private readonly newlyParsed: Prepared[] = [];
  private readonly results: QueryResult[] = [];
  private rows: QueryResult['rows'] = [];

  constructor(
    private readonly statements: Statement[],
    private readonly answered: (outcome: QueryResult[] | Error) => void,
  ) {}

  submit(connection: pg.Connection): void {
    const known = preparedOn.get(connection) ?? new Map<string, Prepared>();
    preparedOn.set(connection, known);
    connection.stream.cork();
    for (const { text, values } of this.statements) {
      const prepared = known.get(text) ?? add(known, text);
      const { name } = prepared;
      if (!prepared.isParsed) {
        // A packet that failed may have got as far as parsing it.
        connection.close({ type: 'S', name }, true);
        connection.parse({ name, text, types: [] }, true);
        connection.describe({ type: 'S', name }, true);
        prepared.isParsed = true;
        this.newlyParsed.push(prepared);
      }
      connection.bind({ statement: name, values }, true);
      connection.execute(null, true);
      this.sent.push(prepared);
    }
    connection.sync();
    connection.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    const { current } = this;
    current.columns = fields.map(({ name, dataTypeID }) => ({ name, parse: parserOf(dataTypeID) }));
    current.blankRow = Object.fromEntries(fields.map(({ name }) => [name, null]));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const { columns, blankRow } = this.current;
    const row = { ...blankRow };
    columns.forEach(({ name, parse }, index) => {
      const text = fields[index];
      if (typeof text === 'string') row[name] = parse(text);
    });
    this.rows.push(row);
  }

  /** `text` is such as `INSERT 0 3`, or `BEGIN`. */
  handleCommandComplete({ text }: { text: string }): void {
    this.results.push({ rows: this.rows, changes: Number(text.slice(text.lastIndexOf(' ') + 1)) || 0 });
    this.rows = [];
  }

  handleError(error: Error): void {
    for (const prepared of this.newlyParsed) prepared.isParsed = false;
    this.answered(error);
  }

  handleReadyForQuery(): void {
    this.answered(this.results);
  }

  private get current(): Prepared {
    return this.sent[this.results.length] as Prepared;
  }
}

const parserOf = (type: number): ((text: string) => unknown) => types.getTypeParser(type, 'text') as never;

/** Past the limit it has no name, and is parsed each time. */
function add(known: Map<string, Prepared>, text: string): Prepared {
  const isKept = known.size < MOST_PREPARED;
  const prepared = { name: isKept ? `q${known.size}` : '', isParsed: false, columns: [], blankRow: {} };
  if (isKept) known.set(text, prepared);
  return prepared;
}
