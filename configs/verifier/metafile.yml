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
      box AP: 20.3
      box AP50: 42.3
      FPR95: 17.4
      AUROC: 96.7
