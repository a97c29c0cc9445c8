Collections:
- Name: SIREN
  README: configs/siren/README.md
Models:
- Name: faster-rcnn_r18_siren_minivoc
  In Collection: SIREN
  Config: configs/siren/faster-rcnn_r18_siren_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 21.1
      box AP50: 45.0
      FPR95: 84.0
      AUROC: 73.8
- Name: faster-rcnn_r50_siren_voc
  In Collection: SIREN
  Config: configs/siren/faster-rcnn_r50_siren_voc.py
  Metadata:
    Training Data: PASCAL VOC
