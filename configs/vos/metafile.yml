Collections:
- Name: VOS
  README: configs/vos/README.md
Models:
- Name: faster-rcnn_r18_vos_minivoc
  In Collection: VOS
  Config: configs/vos/faster-rcnn_r18_vos_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 20.0
      box AP50: 41.9
      FPR95: 74.5
      AUROC: 76.6
- Name: faster-rcnn_r50_vos_bdd
  In Collection: VOS
  Config: configs/vos/faster-rcnn_r50_vos_bdd.py
  Metadata:
    Training Data: BDD100K
- Name: faster-rcnn_r50_vos_voc
  In Collection: VOS
  Config: configs/vos/faster-rcnn_r50_vos_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_regnetx-4gf_vos_voc
  In Collection: VOS
  Config: configs/vos/faster-rcnn_regnetx-4gf_vos_voc.py
  Metadata:
    Training Data: PASCAL VOC
