Collections:
- Name: MPD
  README: configs/mpd/README.md
Models:
- Name: faster-rcnn_r18_mpd-plus_minivoc
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_r18_mpd-plus_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 19.9
      box AP50: 41.2
      FPR95: 52.5
      AUROC: 87.0
- Name: faster-rcnn_r18_mpd_minivoc
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_r18_mpd_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 20.5
      box AP50: 42.6
      FPR95: 72.8
      AUROC: 77.0
- Name: faster-rcnn_r50_mpd-plus_voc
  In Collection: MPD
  Config: configs/mpd/faster-rcnn_r50_mpd-plus_voc.py
  Metadata:
    Training Data: PASCAL VOC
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
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: digits
    Metrics:
      box AP: 80.8
      box AP50: 99.7
      FPR95: 33.8
      AUROC: 94.6
