// The internals of nunjucks that this folder extends. They are no public API, so package.json pins its version.
// They are CommonJS modules whose names Node cannot see, so they are imported whole.

declare module 'nunjucks/src/parser.js' {
  export class Parser<Token, Expression, Statement, Block> {
    constructor(tokens: { tags: { VARIABLE_START: string }; nextToken(): Token | null });
    /** The tags that end the block being read. */
    protected breakOnBlocks: string[] | null;
    /** These two give null at the end of the source, which is never inside a tag. */
    protected nextToken(): Token;
    protected peekToken(): Token;
    protected skip(type: string): boolean;
    protected skipValue(type: string, value: string): boolean;
    protected skipSymbol(name: string): boolean;
    protected fail(message: string, lineno?: number, colno?: number): never;
    /** Steps over `%}`, and first over the tag's name unless that is given. */
    protected advanceAfterBlockEnd(name?: string): void;
    protected advanceAfterVariableEnd(): void;
    protected parseExpression(): Expression;
    protected parseOr(): Expression;
    protected parseNot(): Expression;
    protected parseIn(): Expression;
    protected parseIf(): Statement;
    protected parseStatement(): Statement | null;
    protected parseUntilBlocks(...names: string[]): Block;
    parse(): Block;
  }
}

declare module 'nunjucks/src/compiler.js' {
  export class Compiler<Node> {
    /** Calls the method named `compile` followed by the node's `typename`. */
    compile(node: Node): void;
    getCode(): string;
    protected _emit(code: string): void;
    protected _compileExpression(node: Node): void;
    protected compileLiteral(node: { value: unknown }): void;
    protected compileGroup(node: { children: Node[] }): void;
  }
}
