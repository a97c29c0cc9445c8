Collections:
- Name: Faster R-CNN
  README: configs/baseline/README.md
Models:
- Name: faster-rcnn_r18_minivoc
  In Collection: Faster R-CNN
  Config: configs/baseline/faster-rcnn_r18_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 19.9
      box AP50: 41.2
      FPR95: 75.2
      AUROC: 76.2
- Name: faster-rcnn_r50_bdd
  In Collection: Faster R-CNN
  Config: configs/baseline/faster-rcnn_r50_bdd.py
  Metadata:
    Training Data: BDD100K
- Name: faster-rcnn_r50_voc
  In Collection: Faster R-CNN
  Config: configs/baseline/faster-rcnn_r50_voc.py
  Metadata:
    Training Data: PASCAL VOC
- Name: faster-rcnn_regnetx-4gf_voc
  In Collection: Faster R-CNN
  Config: configs/baseline/faster-rcnn_regnetx-4gf_voc.py
  Metadata:
    Training Data: PASCAL VOC
