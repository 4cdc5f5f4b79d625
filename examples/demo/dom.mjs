// Shorthands for the DOM.

export const find = (selector) => document.querySelector(selector);

export function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
