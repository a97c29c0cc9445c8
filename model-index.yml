Import:
  - configs/baseline/metafile.yml
  - configs/mpd/metafile.yml
  - configs/tib/metafile.yml
  - configs/vos/metafile.yml
  - configs/siren/metafile.yml
  - configs/godin/metafile.yml
  - configs/verifier/metafile.yml
  - configs/opendet/metafile.yml
  - configs/iod/metafile.yml
  # What `mmdet-ood publish` adds to an installation. It is last, so that its entries win.
  - configs/published.yml
