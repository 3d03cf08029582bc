// Loading the peers' own files into the page.

export const vendor = (path) => new URL(`../node_modules/${path}`, import.meta.url).href;

export const loadScript = (src) =>
  new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`could not load ${src}`));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
