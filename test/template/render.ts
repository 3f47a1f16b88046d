import { compileTemplate, type Variables } from '../../src/pipeline/template/index.js';

export const VARIABLES = {
  labels: { service: 'api', path: 'a/b c', owner: null },
  alerts: [{ labels: { service: 'api' } }, { labels: {} }],
  tags: ['a', 'b'],
};

export const render = (source: string, variables: Variables = VARIABLES) => compileTemplate(source).render(variables);
