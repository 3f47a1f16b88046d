import { describe, expect, test } from '@jest/globals';
import { accountOf, hasTooManyGroups, lacksClaims } from '../../src/web/console/oidc/claims.js';

const email = 'ana@example.com';
const verified = { email, email_verified: true };

describe("a provider's claims", () => {
  test.each([
    ['Okta', 'groups', [{ email }, { ...verified, groups: ['sre'] }], { email, groups: ['sre'] }],
    ['Entra', 'roles', [{ email, xms_edov: true, roles: ['sre'] }, { email }], { email, groups: ['sre'] }],
    ['Entra with no email', 'roles', [{ preferred_username: 'Ana@Example.com' }], { email: null, name: email }],
    ['Google', 'hd', [{ ...verified, hd: 'example.com' }], { email, groups: ['example.com'] }],
    ['Keycloak', 'realm_access.roles', [{ realm_access: { roles: ['sre', 7] } }], { groups: ['sre'], name: 'id' }],
    ['a URL as its name', 'https://a.example/g', [{ 'https://a.example/g': ['sre'] }], { groups: ['sre'] }],
    ['a flag as text', 'groups', [{ email, email_verified: 'true' }], { email }],
    ['a false flag as text', 'groups', [{ email, email_verified: 'false' }], { email: null }],
    ["another email's flag", 'groups', [{ email }, { email_verified: true }], { email: null }],
    ['a look-alike', 'groups', [{ ...verified, email: '\u212Aim@Example.com' }], { email: '\u212Aim@example.com' }],
    ["an operator's id", 'groups', [{ ...verified, email: 'operator:a@example.com' }], { email: null }],
    ['control characters', 'constructor', [{ preferred_username: 'a\0\n\u202eb' }], { name: 'ab', groups: [] }],
  ])('%s', (_what, claim, sources, account) => {
    const withSubject = sources.map((source) => ({ sub: 'id', ...source }));
    expect(accountOf(withSubject, claim)).toMatchObject(account);
  });

  test("Entra's pointer in place of the groups is noticed", () => {
    const token = { sub: 'id', ...verified, _claim_names: { groups: 'src1' } };
    expect([lacksClaims(token, 'groups'), hasTooManyGroups(token, 'groups')]).toEqual([true, true]);
    expect(hasTooManyGroups(token, 'roles')).toBe(false);
  });
});
