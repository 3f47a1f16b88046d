// A database uses a partial index only for a value that it can see. Given a parameter in its place, SQLite compiles the
// statement again at every call, and PostgreSQL plans it again.
import type { KyselyPlugin, LimitNode, PrimitiveValueListNode, ValueNode } from 'kysely';
import { kysely } from './kysely.js';

const isConstant = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number';

class Inliner extends kysely.OperationNodeTransformer {
  protected override transformValue(node: ValueNode): ValueNode {
    return isConstant(node.value) ? kysely.ValueNode.createImmediate(node.value) : node;
  }

  protected override transformPrimitiveValueList(node: PrimitiveValueListNode): PrimitiveValueListNode {
    if (!node.values.every(isConstant)) return node;
    const list = kysely.ValueListNode.create(node.values.map(kysely.ValueNode.createImmediate));
    return list as unknown as PrimitiveValueListNode;
  }

  /** SQLite also compiles again for a bare parameter as the limit, and not for an expression. */
  protected override transformLimit({ limit }: LimitNode): LimitNode {
    const cast = kysely.CastNode.create(this.transformNode(limit), kysely.DataTypeNode.create('bigint'));
    return kysely.LimitNode.create(cast);
  }
}

/** Writes a query's own strings and numbers into its text. Not for a query that is built from a request. */
export const inlineConstants: KyselyPlugin = {
  transformQuery: ({ node }) => new Inliner().transformNode(node),
  transformResult: ({ result }) => Promise.resolve(result),
};
