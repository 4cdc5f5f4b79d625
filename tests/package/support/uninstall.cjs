// Jest's global teardown.
const { rmSync } = require('node:fs');
const { scratch } = require('./project.cjs');

module.exports = () => rmSync(scratch(), { recursive: true, force: true });
