Collections:
- Name: MPD
  README: configs/mpd/README.md
Models:
- Name: faster-rcnn_r18_mpd_minivoc
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_r18_mpd_minivoc.py
  Metadata:
    Training Data: minivoc
- Name: faster-rcnn_r50_mpd_bdd
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_r50_mpd_bdd.py
  Metadata:
    Training Data: BDD100K
- Name: faster-rcnn_r50_mpd_voc
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_r50_mpd_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_regnetx-4gf_mpd_voc
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_regnetx-4gf_mpd_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_tiny_mpd_digits
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_tiny_mpd_digits.py
  Metadata:
    Training Data: digits
