// Jest's Node environment, with an ordinary global object. In the usual one, each lookup of a global
// such as Math goes through C++ and a proxy, which makes numeric JavaScript many times slower.
const vm = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');

module.exports = class extends TestEnvironment {
  constructor(...args) {
    // The base class offers no other way to choose its context.
    const { createContext } = vm;
    vm.createContext = () => createContext(vm.constants.DONT_CONTEXTIFY);
    try {
      super(...args);
    } finally {
      vm.createContext = createContext;
    }
  }
};
