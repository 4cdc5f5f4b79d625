// The parser of cc/api's headers reads each declaration or stops the build: it skips none.
const { mkdirSync, mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { call } = require('./call.cjs');

const folder = mkdtempSync(join(tmpdir(), 'signatures-'));
afterAll(() => rmSync(folder, { recursive: true }));

function parse(declarations) {
  const path = join(folder, 'cc/api/family.h');
  mkdirSync(join(folder, 'cc/api'), { recursive: true });
  writeFileSync(path, `#pragma once\nnamespace kernels::api {\n${declarations}\n}  // namespace\n`);
  return call('signatures/parse.mjs', 'parseSignatures', [[path]]);
}

const taking = (members) => `struct Box {\n${members}\n};\nStatus Crop(Input x, const Box& box);`;

test('reads entry points, aliases, and the fields between member functions', async () => {
  const signatures = await parse(`
enum class Mode : int32_t { kFast, kExact };
struct Box {
  Size rows;  // One; or more {.
  int32_t area() const {
    const int32_t side = rows;
    return side * side;
  }
  Status Validate() const;
  Mode mode;
};
// Crops.
Status Crop(Input x,  // Any; even empty.
            Output out, const Box& box);
using Unary = Status(Input x, Output out);
Unary Abs, Real_;`);
  expect(signatures.map(({ name }) => name)).toEqual(['Crop', 'Abs', 'Real']);
  const [{ description, parameters }] = signatures;
  expect(description).toBe('Crops.');
  expect(parameters[2].fields.map(({ name }) => name)).toEqual(['rows', 'mode']);
  expect(parameters[2].validates).toBe(true);
});

test.each([
  ['[[nodiscard]] Status Abs(Input x);', 'family.h:3: cannot understand "[[nodiscard]]'],
  ['  Status Abs(Input x);', 'Status Abs'],
  ['Status\nAbs(Input x);', '"Status"'],
  ['Status Abs(Input x) noexcept;', 'noexcept'],
  ['void Abs(Input x);', 'void Abs'],
  ['auto Abs(Input x) -> Status;', 'auto Abs'],
  ['template <typename T>\nStatus Abs(Input x);', 'template'],
  ['#if 0\nStatus Abs(Input x);\n#endif', '#if 0'],
  ['/*\nStatus Abs(Input x);\n*/', '/*'],
  ['Unary Abs, Neg;', 'Unary is no alias'],
  ['Status Abs(Input x, Size rows = 1);', 'rows = 1'],
  ['Status Abs(Input x, Size);', '"Size"'],
  ['Status Abs(Input x, Size* rows);', 'Size* rows'],
  ['Status Abs(Input x, float alpha);', 'no entry point can take a float'],
  ['enum class Mode : int32_t { kA = 2 };\nStatus Abs(Mode mode);', 'kA = 2'],
  [taking('  Size rows = 1;'), 'Box: cannot understand "Size rows = 1"'],
  [taking('  Size rows{1};'), 'rows{1}'],
  [taking('  Size rows = Default();'), 'Default()'],
  [taking('  Size rows, columns;'), 'rows, columns'],
  [taking('  Size sides[2];'), 'sides[2]'],
  [taking('  std::optional<Size> rows;'), 'optional'],
  [taking('  Size rows;\n private:\n  Size hidden;'), 'hidden'],
])('refuses %j', async (declarations, cause) => {
  await expect(parse(declarations)).rejects.toThrow(cause);
});
