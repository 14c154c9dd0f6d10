sdc_library(sdc_predictor
  SOURCES Evaluation.cpp EvaluationText.cpp MissingValues.cpp Model.cpp ModelFile.cpp SeverityTree.cpp
          Statistics.cpp
  USES sdc_support ${XGBOOST_LIBRARY})
target_include_directories(sdc_predictor SYSTEM PRIVATE ${XGBOOST_INCLUDE_DIR})
sdc_embed(sdc_predictor ${PROJECT_SOURCE_DIR}/models/default.json DefaultModel)
