Collections:
- Name: TIB
  README: configs/tib/README.md
Models:
- Name: faster-rcnn_r18_tib-plus_minivoc
  In Collection: TIB
  Config: configs/tib/faster-rcnn_r18_tib-plus_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 19.9
      box AP50: 41.2
      FPR95: 53.3
      AUROC: 87.2
- Name: faster-rcnn_r18_tib_minivoc
  In Collection: TIB
  Config: configs/tib/faster-rcnn_r18_tib_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 20.3
      box AP50: 41.5
      FPR95: 77.9
      AUROC: 74.6
- Name: faster-rcnn_r50_tib-ib-only_voc
  In Collection: TIB
  Config: configs/tib/faster-rcnn_r50_tib-ib-only_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50_tib-plus_voc
  In Collection: TIB
  Config: configs/tib/faster-rcnn_r50_tib-plus_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50_tib-rib-only_voc
  In Collection: TIB
  Config: configs/tib/faster-rcnn_r50_tib-rib-only_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_r50_tib_bdd
  In Collection: TIB
  Config: configs/tib/faster-rcnn_r50_tib_bdd.py
  Metadata:
    Training Data: BDD100K
- Name: faster-rcnn_r50_tib_voc
  In Collection: TIB
  Config: configs/tib/faster-rcnn_r50_tib_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_regnetx-4gf_tib_voc
  In Collection: TIB
  Config: configs/tib/faster-rcnn_regnetx-4gf_tib_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_tiny_tib_digits
  In Collection: TIB
  Config: configs/tib/faster-rcnn_tiny_tib_digits.py
  Metadata:
    Training Data: digits
