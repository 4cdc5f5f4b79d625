// Shorthands for the DOM.

export const find = (selector) => document.querySelector(selector);

export function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Calls `take` with the files that are dropped anywhere on the page, or chosen in `#file`. */
export function onFiles(take) {
  const offer = (files) => files.length > 0 && take([...files]);
  find('#file').onchange = ({ target }) => {
    offer(target.files);
    target.value = ''; // So that the same file can be chosen again.
  };
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    offer(event.dataTransfer.files);
  };
}
