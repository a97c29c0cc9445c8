Collections:
- Name: Generalized ODIN
  README: configs/godin/README.md
Models:
- Name: faster-rcnn_r18_godin_minivoc
  In Collection: Generalized ODIN
  Config: configs/godin/faster-rcnn_r18_godin_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 21.6
      box AP50: 43.4
      FPR95: 73.4
      AUROC: 77.9
- Name: faster-rcnn_r50_godin_bdd
  In Collection: Generalized ODIN
  Config: configs/godin/faster-rcnn_r50_godin_bdd.py
  Metadata:
    Training Data: BDD100K
- Name: faster-rcnn_r50_godin_voc
  In Collection: Generalized ODIN
  Config: configs/godin/faster-rcnn_r50_godin_voc.py
  Metadata:
    Training Data: PASCAL VOC
