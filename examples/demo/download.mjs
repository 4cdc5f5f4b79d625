// Downloads, with errors that a visitor can read.

const notDownloaded = (name, cause) => new Error(`${name} could not be downloaded.`, { cause });

/** Resolves to a File, once all of it is here. */
export async function download(url, name) {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`The server answered ${response.status}`);
    const blob = await response.blob();
    return new File([blob], name, { type: blob.type });
  } catch (cause) {
    throw notDownloaded(name, cause);
  }
}

/** Takes the promise of an `import()`, or of a library's own start. */
export const downloaded = (loading, name) =>
  loading.catch((cause) => Promise.reject(notDownloaded(name, cause)));
