Collections:
- Name: Verifier
  README: configs/verifier/README.md
Models:
- Name: faster-rcnn_r18_verifier_minivoc
  In Collection: Verifier
  Config: configs/verifier/faster-rcnn_r18_verifier_minivoc.py
  Metadata:
    Training Data: minivoc
  Results:
  - Task: Out-of-Distribution Object Detection
    Dataset: minivoc
    Metrics:
      box AP: 19.8
      box AP50: 41.2
      FPR95: 19.1
      AUROC: 96.5
