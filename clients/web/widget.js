// Deskwire's chat widget. A classic script, since only that can find its own tag and so its settings.
{
  const { src, dataset } = /** @type {HTMLScriptElement} */ (document.currentScript);
  import(new URL("widget/mount.js", src).href).then(({ mount }) => mount({ ...dataset, url: new URL(src).origin }));
}
