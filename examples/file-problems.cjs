// Why a file cannot be read, by the code of Node's error.
const FILE_PROBLEMS = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

module.exports = { FILE_PROBLEMS };
